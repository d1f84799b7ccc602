#!/bin/sh
# Put Noise Workbench in your applications menu. Run this again after moving the folder.
set -eu
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/noise-workbench.desktop

mkdir -p "$data/applications" "$data/icons/hicolor/scalable/apps"
cp "$here/noise-workbench.svg" "$data/icons/hicolor/scalable/apps/"
# The Desktop Entry Specification escapes these characters twice, and doubles a percent sign.
program=$(printf %s "$here/workbench" | sed -e 's/["`$\\]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g')
{
    grep -v '^Exec=' "$here/noise-workbench.desktop"
    printf 'Exec="%s" open %%F\n' "$program"
} >"$entry"
echo "Noise Workbench is in the applications menu. To take it out, delete $entry."
