package fsm

import (
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// Question is what a node asks the leader about something that it can't find itself. One of the fields is set.
type Question struct {
	Alias string           `cbor:"1,keyasint,omitempty"`
	Key   *account.KeyHash `cbor:"2,keyasint,omitempty"`
}

// Answer is what the leader holds. It carries the link, so that nobody has to wait for the asker to catch up.
type Answer struct {
	Link     *link.Link `cbor:"1,keyasint,omitempty"`
	AdminKey bool       `cbor:"2,keyasint,omitempty"`
}

// Ask puts questions to Machine.Query by way of send, which carries bytes.
func Ask(questions []Question, send func([]byte) ([]byte, error)) (answers []Answer, err error) {
	data, err := cbor.Marshal(questions)
	if err != nil {
		return nil, err
	}
	if data, err = send(data); err != nil {
		return nil, err
	}
	err = cbor.Unmarshal(data, &answers)
	return answers, err
}

// Query answers the questions of Ask from this node's database.
func (m *Machine) Query(data []byte) ([]byte, error) {
	var questions []Question
	if err := strict.Unmarshal(data, &questions); err != nil {
		return nil, fmt.Errorf("decode questions: %w", err)
	}
	answers := make([]Answer, len(questions))
	for i, question := range questions {
		var err error
		if answers[i], err = m.answer(question); err != nil {
			return nil, err
		}
	}
	return cbor.Marshal(answers)
}

func (m *Machine) answer(question Question) (Answer, error) {
	if question.Key != nil {
		valid, err := m.store.IsAdminKey(*question.Key)
		return Answer{AdminKey: valid}, err
	}
	l, found, err := m.store.Link(question.Alias)
	if !found {
		return Answer{}, err
	}
	m.events.FoundInStorage(l.Alias)
	return Answer{Link: &l}, nil
}
