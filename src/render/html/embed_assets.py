#!/usr/bin/env python3
"""usage: embed_assets.py PAGE.CSS PAGE.JS HEADER

Writes the web page's style sheet and script as C++ constants, with the script's hash: the page's
content policy lets no other script run."""

import base64
import hashlib
import sys
from pathlib import Path

style, script = (Path(name).read_text(encoding="utf-8") for name in sys.argv[1:3])
digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
constants = {"kStyleSheet": style, "kScript": script, "kScriptHash": f"sha256-{digest}"}
body = "".join(
    f'inline constexpr char {name}[] = R"asset({text})asset";\n' for name, text in constants.items()
)
header = f"#pragma once\nnamespace amdmem::render::html {{\n{body}}}\n"
Path(sys.argv[3]).write_text(header, encoding="utf-8")
