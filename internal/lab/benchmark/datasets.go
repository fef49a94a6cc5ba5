package benchmark

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/transfer/dataset"
)

// site makes a URL of a text of the dataset. Those texts are no URLs, and so are shown and not redirected to. A lone
// node, whose redirects are measured, gets each with this in front.
const site = "https://example.com/"

const datasetLifeYears = 5

func siteURL(record uint64) string {
	return site + dataset.URL(record)
}

func aliasOf(url string) string {
	return link.HashAlias(url, 0)
}

// ensureDataset gives the path of the file that clusters of that shape import. It writes the file the first time.
func ensureDataset(folder string, s shape) (string, error) {
	path := filepath.Join(folder, s.datasetName()+".csv")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := writeDataset(path, s); err != nil {
		return "", err
	}
	return path, nil
}

func writeDataset(path string, s shape) error {
	expiry := time.Now().AddDate(datasetLifeYears, 0, 0)
	if s.nodes == 1 {
		return writeLinks(path, s.records, siteURL, expiry)
	}
	return writeFile(path, func(file io.Writer) error {
		return dataset.Write(file, s.records, link.At(expiry))
	})
}

// writeLinks writes a file in the dataset's format, with URLs of the caller's choice.
func writeLinks(path string, count uint64, urlOf func(record uint64) string, expiry time.Time) error {
	expires := expiry.UTC().Format(time.DateTime)
	return writeFile(path, func(file io.Writer) error {
		for record := range count {
			url := urlOf(record)
			if _, err := fmt.Fprintf(file, "%s,%s,%s\n", aliasOf(url), expires, url); err != nil {
				return err
			}
		}
		return nil
	})
}

// writeFile syncs the file, so that the kernel does not write it back during somebody's turn.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close() // Once the file is synced, closing it can lose nothing.

	buffered := bufio.NewWriter(file)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Sync()
}

// sizeOf is in bytes.
func sizeOf(path string) (float64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return float64(info.Size()), nil
}
