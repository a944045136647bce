#!/bin/sh
# Installs gradkit with only what checking needs, from $GRADKIT_SOURCE or this folder's wheel.
set -eu

for wheel in gradkit-*.whl; do :; done
if [ -z "${GRADKIT_SOURCE:-}" ] && [ ! -f "$wheel" ]; then
    echo "There is no gradkit-*.whl in this repository to install gradkit from." >&2
    echo "Commit the one that came with your assignment, or set the CI variable GRADKIT_SOURCE" >&2
    echo "to git+https://... with the address of gradkit's repository." >&2
    exit 1
fi

python -m pip install --quiet "numpy>=2.0,<3" "rich>=13" "scipy>=1.13" "typer>=0.15.4"
python -m pip install --quiet --no-deps "${GRADKIT_SOURCE:-$wheel}"
