package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// checkWritable finds a bad path before the work whose results it would otherwise lose. It leaves no file behind.
func checkWritable(path, input string) error {
	if path == "" {
		return nil
	}
	written, _ := os.Stat(path)
	if read, _ := os.Stat(input); os.SameFile(written, read) {
		return fmt.Errorf("the results would overwrite %s", input)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return errors.Join(file.Close(), os.Remove(path))
	}
	if errors.Is(err, os.ErrExist) {
		if file, err = os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			return file.Close()
		}
	}
	return err
}

// interruptible makes a long write stop at Ctrl-C.
type interruptible struct {
	ctx context.Context
	to  io.Writer
}

func (w interruptible) Write(p []byte) (int, error) {
	if err := context.Cause(w.ctx); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}

// readUntilDone makes a read that is waiting for input stop at Ctrl-C.
func readUntilDone(ctx context.Context, from io.Reader) io.ReadCloser {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(writer, from)
		writer.CloseWithError(err)
	}()
	return reader
}
