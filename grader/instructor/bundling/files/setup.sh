#!/usr/bin/env bash
# Installs gradkit, without JupyterLab, into $AUTOGRADER_ROOT/venv. Gradescope runs this once.
set -euo pipefail

root=${AUTOGRADER_ROOT:-/autograder}
bundle=$(cd "$(dirname "$0")" && pwd)
[ -d "$bundle/keys" ] || bundle=$root/source

find_python() {
    for python in python3 python3.13 python3.12 python3.11; do
        "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null &&
            return
    done
    return 1
}

if ! find_python; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y python3-venv
    # Ubuntu 22.04's python3 is 3.10.
    find_python || apt-get install -y python3.11-venv
    find_python
fi

"$python" -m venv "$root/venv"
"$root/venv/bin/python" -m pip install --quiet -r "$bundle/requirements.txt"
"$root/venv/bin/python" -m pip install --quiet --force-reinstall --no-deps "$bundle"/gradkit-*.whl
