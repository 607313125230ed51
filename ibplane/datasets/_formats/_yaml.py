"""YAML, such as Rasa's training data."""

import re
from collections.abc import Iterator

from ibplane.datasets._bytes import Text
from ibplane.datasets._formats._records import Records, records_in
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._words import offer, option

# A list of mappings, or keys of which one opens a block.
_START = re.compile(
    r"(\s*(#|---|%YAML).*)*+\s*(- +\w+: .*\n +\w+:|(\w+: .*\s+){0,9}[\w-]+: *\r?\n\s*(- |\s\w+:))"
)


def recognises(text: Text) -> bool:
    start = text.read(10_000)
    declared = text.suffix in (".yml", ".yaml") and re.search(r"(?m)^(- |[^\s,]+:\s)", start)
    return bool(declared or _START.match(start))


def read(text: Text, options: Options) -> Iterator[Table]:
    import yaml

    class Loader(yaml.BaseLoader):
        """Every value stays text, so that "no" is a label, and no tag builds an object."""

        def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> str:
            return "" if node.value in ("null", "~") and not getattr(node, "style", None) else node.value

    content = text.read()
    try:
        if "*" in content and any(isinstance(token, yaml.AliasToken) for token in yaml.scan(content)):
            raise ValueError("the YAML has aliases, which can stand for any amount of data; write them out")
        values = list(yaml.load_all(content, Loader))
        yield Records(options, "YAML").table(records_in(values[0], options) if len(values) == 1 else values)
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())[:160]
        raise ValueError(
            f"the YAML is broken ({cause}); mend it" + offer(f", or give {option('format')}")
        ) from None
