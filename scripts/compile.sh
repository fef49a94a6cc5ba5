#!/usr/bin/env bash
# Builds the one binary, bin/skiff. It needs Go and a C compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
CGO_ENABLED=1 go build -trimpath -o bin/skiff ./cmd/skiff
