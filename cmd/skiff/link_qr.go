package main

import (
	"archive/zip"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skiff/skiff/client"
)

func addQRStyleFlags(flags *pflag.FlagSet, style *client.QRStyle) {
	flags.IntVar(&style.Size, "size", 0, "the width and the height in `pixels`, from 64 to 4096")
	flags.StringVar(&style.Color, "color", "", "the colour of the squares, in `hex` such as 0b62c4")
	flags.StringVar(&style.Background, "background", "", "the colour behind them, in `hex`")
}

func newLinkQRCommand(group *resourceGroup) *cobra.Command {
	var style client.QRStyle
	command := newAliasSubcommand(group, aliasSubcommand[client.Message]{
		use:   "qr ALIAS FILE",
		short: "Write a link's QR code to a .png or .svg file",
		call: func(in invocation, links client.DomainLinks) (client.Message, error) {
			return writeQRCode(in, links, style)
		},
		print: printMessage,
	})
	addQRStyleFlags(command.Flags(), &style)
	return command
}

func writeQRCode(in invocation, links client.DomainLinks, style client.QRStyle) (client.Message, error) {
	alias := in.args[0]
	path := in.args[1]
	extension := strings.TrimPrefix(filepath.Ext(path), ".")
	style.Format = client.ImageFormat(strings.ToLower(extension))
	if style.Format != client.PNG && style.Format != client.SVG {
		return client.Message{}, fmt.Errorf("%s: the name must end in .png or .svg", path)
	}

	image, err := links.StyledQRCode(in.ctx, alias, style)
	if err != nil {
		return client.Message{}, err
	}
	if err := renameio.WriteFile(path, image, publicFileMode); err != nil {
		return client.Message{}, err
	}
	return client.Message{Message: "Wrote " + path + "."}, nil
}

func newLinkQRCodesCommand(group *resourceGroup) *cobra.Command {
	var filter client.LinkFilter
	var style client.QRStyle
	command := newSubcommand(group, subcommand[client.Message]{
		use:   "qr-zip FILE",
		short: "Write the QR codes of up to 10,000 links to a ZIP file, named by their aliases",
		call: func(in invocation) (client.Message, error) {
			return writeQRCodes(in, filter, style)
		},
		print: printMessage,
	})
	command.Example = "  skiff link qr-zip posters.zip --tag spring --size 1024"

	flags := command.Flags()
	addFilterFlags(flags, &filter)
	addSearchFlag(flags, &filter)
	addQRStyleFlags(flags, &style)
	flags.StringVar((*string)(&style.Format), "format", string(client.PNG), "`png` or svg")
	return command
}

func writeQRCodes(in invocation, filter client.LinkFilter, style client.QRStyle) (client.Message, error) {
	path := in.args[0]
	file, err := createPending(path)
	if err != nil {
		return client.Message{}, err
	}
	defer func() { _ = file.Cleanup() }()

	if err := in.api.QRCodes(in.ctx, file, filter, style); err != nil {
		return client.Message{}, err
	}
	archive, err := zip.OpenReader(file.Name())
	if err != nil {
		return client.Message{}, err
	}
	defer archive.Close()
	if len(archive.File) == 0 {
		return client.Message{}, errors.New("no link matches, so no file was written")
	}

	if err := file.CloseAtomicallyReplace(); err != nil {
		return client.Message{}, err
	}
	return client.Message{Message: fmt.Sprintf("Wrote %s. Codes in it: %d.", path, len(archive.File))}, nil
}
