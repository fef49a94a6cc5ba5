package drill

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachSafeguardCanStillBeTakenOut(t *testing.T) {
	for _, safeguard := range Safeguards() {
		_, err := safeguard.takeOutOf("../../..")
		assert.NoError(t, err, safeguard.Name)
	}
}
