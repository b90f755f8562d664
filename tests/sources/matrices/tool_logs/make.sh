#!/bin/sh
# Make the logs in this folder again, with toy models and no network. They were made with
# lm_eval 0.4.13 and inspect_ai 0.3.299 in `python`, and promptfoo 0.126.0 on the PATH:
#
#     sh make.sh [lm_eval] [inspect] [promptfoo]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp "$here"/inputs/*.* "$work"
cd "$work"

export HF_HUB_OFFLINE=1 HF_DATASETS_OFFLINE=1 HF_HUB_DISABLE_TELEMETRY=1 HF_HOME="$work/hf"
export PROMPTFOO_DISABLE_TELEMETRY=1 PROMPTFOO_DISABLE_UPDATE=1 PROMPTFOO_DISABLE_SHARING=1
export PROMPTFOO_DISABLE_REMOTE_GENERATION=1 PROMPTFOO_CONFIG_DIR="$work/state"
export PROMPTFOO_FAILED_TEST_EXIT_CODE=0 XDG_DATA_HOME="$work/state"
# promptfoo would still report that its telemetry is off.
export NODE_OPTIONS='--import=data:text/javascript,globalThis.fetch=()=>Promise.reject(Error())'

[ $# -gt 0 ] || set -- lm_eval inspect promptfoo
for tool in "$@"; do
    mkdir "$tool"
    if [ "$tool" = promptfoo ]; then
        for config in *.yaml; do
            out="promptfoo/${config%.yaml}"
            promptfoo eval --config "$config" --no-cache --no-table --output "$out.json" "$out.jsonl"
        done
    else
        python "run_$tool.py"
    fi
    python scrub.py "$tool"
    rm -rf "${here:?}/$tool"
    cp -r "$tool" "$here"
done
