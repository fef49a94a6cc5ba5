package storage

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/skiff/skiff/internal/support/durable"
)

// MembersFile is what a node needs to find its way back if the log's file is damaged. It has nothing that Raft relies on,
// so losing it is harmless. The JSON names are stored, and never change.
type MembersFile struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	// Shard is empty for the shard main.
	Shard string `json:"shard,omitempty"`
	// Others has the peer addresses of the other members.
	Others []string `json:"others"`
	// LogDamage is what the running node has found wrong with the log. The file may no longer show it at the next start.
	LogDamage string `json:"log_damage,omitempty"`
}

func membersFilePath(logPath string) string {
	return filepath.Join(filepath.Dir(logPath), "members.json")
}

// readMembersFile gives the zero MembersFile if there is none that can be read, as in a folder of the first release.
func readMembersFile(logPath string) MembersFile {
	content, err := os.ReadFile(membersFilePath(logPath))
	if err != nil {
		return MembersFile{}
	}
	var recorded MembersFile
	if err := json.Unmarshal(content, &recorded); err != nil {
		return MembersFile{}
	}
	return recorded
}

func writeMembersFile(logPath string, recorded MembersFile) error {
	content, err := json.Marshal(recorded)
	if err != nil {
		return err
	}
	dataFolder := filepath.Dir(logPath)
	if err := renameio.WriteFile(membersFilePath(logPath), append(content, '\n'), 0o600, renameio.WithTempDir(dataFolder)); err != nil {
		return err
	}
	return durable.SyncFolder(dataFolder)
}

func removeMembersFile(logPath string) error {
	err := os.Remove(membersFilePath(logPath))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// MembersFile gives what was last noted for this node's present cluster.
func (s *Store) MembersFile() MembersFile {
	recorded := readMembersFile(s.path)
	if recorded.Cluster != s.Identity.Get().Cluster {
		return MembersFile{}
	}
	return recorded
}

// RecordOthers keeps the peer addresses of the other members. It writes nothing if they are noted already.
func (s *Store) RecordOthers(addresses []string) error {
	s.recording.Lock()
	defer s.recording.Unlock()
	recorded := s.MembersFile()
	if recorded.Cluster != "" && slices.Equal(recorded.Others, addresses) {
		return nil
	}
	id := s.Identity.Get()
	return writeMembersFile(s.path, MembersFile{Cluster: id.Cluster, Name: id.ID.Name(), Shard: id.Shard, Others: addresses, LogDamage: recorded.LogDamage})
}

// RecordDamage makes the next start replace the log's file.
func (s *Store) RecordDamage(found error) error {
	s.recording.Lock()
	defer s.recording.Unlock()
	recorded := s.MembersFile()
	recorded.LogDamage = found.Error()
	return writeMembersFile(s.path, recorded)
}
