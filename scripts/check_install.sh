#!/bin/sh
# Install Markbook outside the checkout, from a wheel and from a git URL, and run the README's commands with each.
# The dependencies are borrowed from .venv, since installing them twice more would take minutes and show nothing.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
export MARKBOOK_CACHE="$scratch/cache"
unset PYTHONPATH

"$root/.venv/bin/python" -m build --wheel --outdir "$scratch/dist" "$root" >/dev/null
for source in "$scratch"/dist/*.whl "git+file://$root"; do
    home=$(mktemp -d -p "$scratch")
    cd "$home"
    "$root/.venv/bin/python" -m venv --without-pip venv
    "$root/.venv/bin/pip" --python venv/bin/python install --quiet --no-deps "$source"
    "$root/.venv/bin/python" -c "$packages" >"$(venv/bin/python -c "$packages")/borrowed.pth"
    venv/bin/python -c 'import markbook, sys; assert markbook.__file__.startswith(sys.prefix), markbook.__file__'
    venv/bin/python "$root/scripts/run_readme.py" "$root/README.md"
    echo "Works when installed from $source"
done
