"""Lines of each Python handler against the lines of its Elixir, over the public applications.

    OBAN2OJS_CORPUS=DIR python -m tests.emit_python.handler_length

Blank lines are left out on both sides. "functions" sets each translated function against its own
clauses; "file" sets the whole handler, imports included, against the whole worker module.
"""

import ast
import os
import statistics
from pathlib import Path

from oban2ojs import pipeline


def filled(lines):
    return sum(bool(line.strip()) for line in lines)


def ratios(app):
    """(by functions, by file, worker) for each worker."""
    analysis = pipeline.analyse(app)
    survey = analysis.survey
    sources = {file.path: file for file in survey.sources.files}

    def elixir_lines(*spans):
        numbered = {
            (span.file, number): line
            for span in spans
            for number, line in enumerate(
                sources[span.file].lines(span.line, span.end_line), span.line
            )
        }
        return filled(numbered.values())

    for file in pipeline.generate(analysis, "python", "jobs").files:
        if file.worker and "/handlers/" in file.path:
            lines = file.text.splitlines()
            nodes = [
                node for node in ast.parse(file.text).body if isinstance(node, ast.FunctionDef)
            ]
            printed = sum(filled(lines[node.lineno - 1 : node.end_lineno]) for node in nodes)
            spans = [function.span for function in survey.program.workers[file.worker].functions]
            module = survey.plan.jobs[file.worker].span
            by_file = filled(lines) / elixir_lines(module, *spans)
            yield printed / elixir_lines(*spans), by_file, file.worker


def main():
    apps = sorted(path for path in Path(os.environ["OBAN2OJS_CORPUS"]).iterdir() if path.is_dir())
    found = [entry for app in apps for entry in ratios(app)]
    print(f"{len(found)} workers")
    for column, name in enumerate(("functions", "file")):
        deciles = statistics.quantiles([entry[column] for entry in found], n=10)
        print(f"{name}: median {deciles[4]:.2f}, 90th percentile {deciles[8]:.2f}")


if __name__ == "__main__":
    main()
