"""Finding where a resource's attributes name another resource. The values are compared here and go nowhere else."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from awsrel_pg.analyses.terraform.lookups import UNIQUE_ID
from awsrel_pg.analyses.terraform.plan_file import Change, Values

Path = tuple[str, ...]  # The keys down to a value. Positions in lists are left out, since sets have no order.

# These name the resource itself, or hold prose or policies, which make nothing depend on anything.
_NOT_REFERENCES = frozenset({
    "id", "name", "name_prefix", "tag", "tags", "tags_all", "tag_specifications", "description", "alarm_description",
    "comment", "policy", "inline_policy", "assume_role_policy", "access_policies",
})  # fmt: skip
_SPELT_OUT = ("arn:", "https://sqs.")  # A name inside such a text is a namesake's, unless the whole text matches.
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_GOES_ON = re.compile(r"[\w-]|\.fifo")
_WORD = re.compile(r"[\w-]")


class Text(NamedTuple):
    path: Path
    value: str


class Spellings(NamedTuple):
    """The ways to name one resource."""

    exact: list[str]  # ARNs, generated ids, URLs and host names
    names: list[str]  # Any other resource may have the same.

    @staticmethod
    def of(spellings: Iterable[str]) -> "Spellings":
        found = Spellings([], [])
        for spelling in spellings:
            plain = spelling.removesuffix(":*").removesuffix(".")
            if plain:
                (found.exact if is_exact(plain) else found.names).append(plain)
        return found

    def exact_in(self, texts: Iterable[Text]) -> list[Text]:
        return [text for text in texts if any(_holds(text.value, one) for one in self.exact)]

    def any_in(self, texts: Iterable[Text]) -> list[Text]:
        return [text for text in texts if any(_holds(text.value, one) for one in (*self.exact, *self.names))]

    def before_and_after(
        self, before: list[Text], after: list[Text], fields: Collection[str]
    ) -> tuple[list[Text], list[Text]]:
        """The texts that name the resource before a change, and after it.

        Where an ARN or id names it, a bare name is taken for a coincidence, unless it is under a key for which the
        graph has a link. `fields` are those of the links.
        """
        if not self.exact_in(before):
            return self.any_in(before), self.any_in(after)
        keys = {_letters(field.rpartition(".")[2]) for field in fields}

        def naming(texts: list[Text]) -> list[Text]:
            return [
                text
                for text in self.any_in(texts)
                if self.exact_in([text]) or (_letters(text.path[-1]) in keys and not text.value.startswith(_SPELT_OUT))
            ]

        return naming(before), naming(after)


def is_exact(spelling: str) -> bool:
    return (
        spelling.startswith(("arn:", "https://"))
        or spelling.endswith((".amazonaws.com", ".cloudfront.net", ".on.aws"))
        or bool(UNIQUE_ID.fullmatch(spelling) or _UUID.fullmatch(spelling))
    )


def texts_in(values: Values, without: Collection[str] = ()) -> list[Text]:
    """The strings that may be references, leaving out some attributes."""
    wanted = {key: value for key, value in values.items() if key not in _NOT_REFERENCES and key not in without}
    return [Text(path, leaf) for path, leaf in leaves(wanted) if isinstance(leaf, str) and leaf]


def is_unknown_at(change: Change, texts: Iterable[Text]) -> bool:
    """Whether what takes the place of any of these texts is known only after the apply."""
    unknown = {path for path, leaf in leaves(change.change.after_unknown) if leaf is True}
    return any(text.path[:length] in unknown for text in texts for length in range(len(text.path) + 1))


def is_unknown_within(change: Change, attribute: str) -> bool:
    return any(leaf is True and path[:1] == (attribute,) for path, leaf in leaves(change.change.after_unknown))


def leaves(root: object) -> Iterator[tuple[Path, object]]:
    waiting: list[tuple[Path, object]] = [((), root)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [((*path, key), inner) for key, inner in value.items()]
        elif isinstance(value, list):
            waiting += [(path, inner) for inner in value]
        else:
            yield path, value


def _holds(text: str, spelling: str) -> bool:
    """Whether the spelling is in the text, and is not just the start or the end of a longer name."""
    start = text.find(spelling)
    while start >= 0:
        if not _GOES_ON.match(text, start + len(spelling)) and not (start and _WORD.match(text, start - 1)):
            return True
        start = text.find(spelling, start + 1)
    return False


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())
