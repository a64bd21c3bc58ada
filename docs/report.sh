#!/bin/sh
# Draws report.png, the README's picture, from the Markdown report of the demo. It needs beget, cmark-gfm and chromium.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/report.html" <<'END'
<!doctype html><meta charset="utf-8">
<style>
body { margin: 8px; font: 14px/1.5 Inter, sans-serif; color: #1f2328; background: white }
article { border: 1px solid #d1d9e0; border-radius: 6px; padding: 0 16px }
h2 { margin: 14px 0; padding-bottom: 6px; border-bottom: 1px solid #d1d9e0; font-size: 21px }
h3 { margin: 16px 0 8px; font-size: 17px }
table { border-collapse: collapse }
td, th { border: 1px solid #d1d9e0; padding: 5px 13px }
ul { margin: 0; padding-left: 24px }
pre { margin: 8px 0 14px; padding: 10px 14px; border-radius: 6px; background: #f6f8fa; font-size: 12px }
.removed { color: #82071e; background: #ffebe9 }
.changed { color: #953800; background: #ffd8b5 }
</style>
<article>
END
beget -C demo render --diff --format markdown >"$work/report.md"
cmark-gfm --unsafe --extension table "$work/report.md" |
  sed -E 's|^(<pre>[^>]*>)?(- .*)|\1<span class="removed">\2</span>|; s|^(<pre>[^>]*>)?(! .*)|\1<span class="changed">\2</span>|' \
    >>"$work/report.html"

# As root, Chromium starts only without its sandbox.
if [ "$(id -u)" = 0 ]; then set -- --no-sandbox; fi
chromium "$@" --headless --disable-gpu --disable-background-networking --disable-component-update --disable-sync \
  --no-first-run --user-data-dir="$work/profile" --hide-scrollbars --force-device-scale-factor=2 \
  --window-size=840,575 --screenshot=report.png "file://$work/report.html" 2>/dev/null
