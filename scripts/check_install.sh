#!/bin/sh
# Install the wheel without extras into an empty environment, and run the README's commands there.
# Then do the same with Markbook from a git URL.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export MARKBOOK_CACHE="$scratch/cache"
unset PYTHONPATH
python="$scratch/venv/bin/python"

run_readme() {
    cd "$(mktemp -d -p "$scratch")"
    "$python" "$root/scripts/run_readme.py" "$root/README.md"
    echo "Works when installed from $1"
}

"$root/.venv/bin/python" -m build --wheel --outdir "$scratch/dist" "$root" >/dev/null
"$root/.venv/bin/python" -m venv "$scratch/venv"
"$python" -m pip install --quiet --constraint "$root/constraints.txt" "$scratch"/dist/*.whl
if "$python" -m pip list | grep -E '^(torch|transformers|gensim) '; then
    echo "These belong in markbook[train]." >&2
    exit 1
fi
echo "The environment takes $(du -sm "$scratch/venv" | cut -f1) MiB"
run_readme "a wheel"

"$python" -m pip install --quiet --no-deps --force-reinstall "git+file://$root"
run_readme "a git URL"
