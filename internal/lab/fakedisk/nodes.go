package fakedisk

import (
	"context"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// This file has the methods that package fs looks for. That package keeps the tree of names, and the kernel handles locks.

const fileMode = 0o600

var (
	_ interface {
		fs.NodeOnAdder
		fs.NodeCreater
		fs.NodeUnlinker
		fs.NodeRenamer
		fs.NodeFsyncer
		fs.NodeStatfser
	} = (*folderNode)(nil)

	_ interface {
		fs.NodeOpener
		fs.NodeReader
		fs.NodeWriter
		fs.NodeGetattrer
		fs.NodeSetattrer
		fs.NodeFsyncer
	} = (*fileNode)(nil)
)

type folderNode struct {
	fs.Inode
	disk *Disk
}

func (f *folderNode) OnAdd(ctx context.Context) {
	for name, file := range f.disk.present() {
		const mayReplace = false
		f.AddChild(name, f.newFile(ctx, file), mayReplace)
	}
}

func (f *folderNode) newFile(ctx context.Context, file *content) *fs.Inode {
	return f.NewPersistentInode(ctx, &fileNode{disk: f.disk, file: file}, fs.StableAttr{Mode: syscall.S_IFREG})
}

func (f *folderNode) Create(
	ctx context.Context, name string, _, _ uint32, out *fuse.EntryOut,
) (*fs.Inode, fs.FileHandle, uint32, syscall.Errno) {
	file := newContent(nil)
	f.disk.changeNames(func(present names) { present[name] = file })
	out.Mode = fileMode
	out.Nlink = 1
	return f.newFile(ctx, file), nil, 0, fs.OK
}

func (f *folderNode) Unlink(_ context.Context, name string) syscall.Errno {
	f.disk.changeNames(func(present names) { delete(present, name) })
	return fs.OK
}

func (f *folderNode) Rename(_ context.Context, name string, _ fs.InodeEmbedder, newName string, _ uint32) syscall.Errno {
	f.disk.changeNames(func(present names) {
		present[newName] = present[name]
		delete(present, name)
	})
	return fs.OK
}

func (f *folderNode) Fsync(context.Context, fs.FileHandle, uint32) syscall.Errno {
	return f.disk.sync(func() { f.disk.history = []names{f.disk.present()} })
}

// Statfs claims a terabyte, so that no node finds its disk full.
func (*folderNode) Statfs(_ context.Context, out *fuse.StatfsOut) syscall.Errno {
	const blocks = 1 << 40 / sectorBytes
	*out = fuse.StatfsOut{Bsize: sectorBytes, Frsize: sectorBytes, Blocks: blocks, Bfree: blocks, Bavail: blocks}
	return fs.OK
}

type fileNode struct {
	fs.Inode
	disk *Disk
	file *content
}

func (*fileNode) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return nil, fuse.FOPEN_KEEP_CACHE, fs.OK
}

func (f *fileNode) Read(_ context.Context, _ fs.FileHandle, into []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	start := min(int(offset), len(f.file.bytes))
	count := copy(into, f.file.bytes[start:])
	return fuse.ReadResultData(into[:count]), fs.OK
}

func (f *fileNode) Write(_ context.Context, _ fs.FileHandle, data []byte, offset int64) (uint32, syscall.Errno) {
	f.disk.awaitNoStall()
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.file.write(data, int(offset))
	return uint32(len(data)), fs.OK
}

func (f *fileNode) Getattr(_ context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	out.Mode = fileMode
	out.Nlink = 1
	out.Size = uint64(len(f.file.bytes))
	return fs.OK
}

// Setattr only changes the size.
func (f *fileNode) Setattr(ctx context.Context, handle fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut) syscall.Errno {
	if size, isSet := in.GetSize(); isSet {
		f.disk.mu.Lock()
		f.file.truncate(int(size))
		f.disk.mu.Unlock()
	}
	return f.Getattr(ctx, handle, out)
}

func (f *fileNode) Fsync(context.Context, fs.FileHandle, uint32) syscall.Errno {
	return f.disk.sync(f.file.sync)
}
