#!/bin/sh
# Put spaCy's English and Chinese models in DIR, from conda-forge.
# This is for machines that cannot reach spaCy's own downloads; elsewhere `markbook install-parsers` does it.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: $0 DIR" >&2
    exit 2
fi
folder=$1
version=3.8.0

if [ -d "$folder/en_core_web_sm" ] && [ -d "$folder/zh_core_web_sm" ]; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    echo "micromamba is not installed. Run 'markbook install-parsers' instead." >&2
    exit 1
fi

mkdir -p "$folder"
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
micromamba create --quiet -y -p "$staging/models" -c conda-forge --no-deps \
    "spacy-model-en_core_web_sm=$version" "spacy-model-zh_core_web_sm=$version"
for model in en_core_web_sm zh_core_web_sm; do
    rm -rf "${folder:?}/$model"
    cp -R "$(find "$staging/models" -type d -name "$model" | head -n 1)" "$folder/$model"
done
