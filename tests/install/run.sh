#!/usr/bin/env bash
# Install the last commit into a new environment, then run the demo and a study of real files from another folder.
# Usage: run.sh wheel|git VIDEO MOTION [arguments for Snakemake, such as --sdm conda]
set -euo pipefail

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
source=$1 video=$(realpath "$2") motion=$(realpath "$3")
shift 3
cd "$(mktemp -d)"
echo "Working in $PWD"

python3 -m venv env
install=(env/bin/pip install --quiet --constraint "$checkout/envs/requirements.txt")
case $source in
    wheel) env/bin/pip wheel --quiet --no-deps "git+file://$checkout" && "${install[@]}" rallyflow-*.whl ;;
    git) "${install[@]}" "git+file://$checkout" ;;
    *) echo "Give wheel or git" >&2 && exit 2 ;;
esac

test "$(du -sm env | cut -f1)" -le 1144 # 1.2 GB.

env/bin/rallyflow init demo
env/bin/rallyflow init study "$video" "$motion"
for study in demo study; do
    env/bin/rallyflow run $study "$@" > $study.log 2>&1
    test -s $study/results/report.html
    cat $study/results/{clips/*/rallies.csv,plausibility/by_method.csv}
done
