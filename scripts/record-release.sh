#!/bin/sh
# Records a release in test/releases/VERSION, for the tests that guard it: its surface, a data
# folder and a backup. Give the folder of a built checkout of the release; the default is this one.
# It needs the machine's PostgreSQL, for pg_dump.
set -e
RELEASE_ROOT=$(cd "${1:-$(dirname "$0")/..}" && pwd)
export RELEASE_ROOT
cd "$(dirname "$0")/.."
npx vitest run --config test/releases/vitest.config.ts
npx biome format --write test/releases
