import ast
import io
import tokenize

import pytest

from bitjoule.studies.digest import PACKAGE, bare_code, source_digest

CODE = '"""About."""\n\n\ndef f(x):\n    """It\'s "f"."""\n    return x + "#1"  # why\n'
FILES = ("core/a.py", "cli/a.py", "plots/a.py", "papers/a.py")


@pytest.mark.parametrize(
    ("name", "old", "new", "changes"),
    [
        ("core/a.py", "\n", "\r\n", False),
        ("core/a.py", "# why", "\n    # it's so", False),
        ("core/a.py", '    """It\'s "f"."""\n', "", False),
        ("core/a.py", "About", "More\n\nwords", False),
        ("core/a.py", "+", "-", True),
        ("core/a.py", "#1", "#2", True),
        *((name, "+", "-", False) for name in FILES[1:]),
    ],
)
def test_only_code_that_computes_counts(tmp_path, name, old, new, changes):
    for side in ("before", "after"):
        for each in FILES:
            (tmp_path / side / each).parent.mkdir(parents=True)
            code = CODE.replace(old, new) if (side, each) == ("after", name) else CODE
            (tmp_path / side / each).write_bytes(code.encode())
    assert (source_digest(tmp_path / "before") != source_digest(tmp_path / "after")) == changes


def test_it_drops_from_the_package_just_what_the_parser_calls_docstrings():
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text("utf-8")
        lines = source.split("\n")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", 0), str):
                lines[node.lineno - 1 : node.end_lineno] = [""] * (
                    node.end_lineno - node.lineno + 1
                )
        tokens = tokenize.generate_tokens(io.StringIO("\n".join(lines)).readline)
        for token in list(tokens):
            if token.type == tokenize.COMMENT:
                row, column = token.start
                lines[row - 1] = lines[row - 1][:column]
        assert bare_code(source).split("\n") == ([x.rstrip() for x in lines if x.strip()] or [""])
