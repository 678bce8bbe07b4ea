"""Finding ARNs, prefixed ids, host names and URLs in a string, in time linear in its length."""

import re
import string
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

from awsrel_pg.resolve.references import ARN, HOST_KIND, ID, MAX_NAME_LENGTH, NAME, Reference
from awsrel_pg.rules.documents import MAX_REFERENCES, TooLarge
from awsrel_pg.rules.facts import Catalog, Url, any_of, each
from awsrel_pg.rules.paths import ParsedRow
from awsrel_pg.rules.templates import Template

_ARN = re.compile(
    r"arn:(?<![A-Za-z0-9]arn:)aws[a-z-]{0,16}:[a-z0-9*-]{1,64}:[a-z0-9*-]{0,32}:[a-z0-9*-]{0,32}:"
    r"(?:[^\Wa]++|[!#$%*+./:=?@^{}~-]|a(?!rn:aws))++"
)
# Each search starts at a literal, which is quick, and then looks back for the start of the word.
# vol-ffffffff is what AWS writes where there is no volume.
_ID_BODY = re.compile(r"-(?!f{8}\b)[0-9a-f]{8}(?:[0-9a-f]{9})?(?![A-Za-z0-9_-])")
_WHOLE = re.compile(
    r"(?P<arn>arn:aws[a-z-]{0,16}:[a-z0-9-]{1,64}:[a-z0-9-]{0,32}:\d{0,12}:[\w:/+=@*.-]++(?<!\.))"
    rf"|(?P<prefix>[a-z]{{1,40}}+){_ID_BODY.pattern}",
    re.ASCII,
).fullmatch
_AFTER_COMMA = re.compile(r",[\w+=,.@/-]{1,576}+(?!:)", re.ASCII)  # The rest of an IAM name such as `ops,admin`.
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_WORD = string.ascii_letters + string.digits + "_-"
_HOST = string.ascii_letters + string.digits + "_.-"
_URL_PATH = r"""(?::\d{1,5})?(?P<path>/[^\s"'`,;<>()\[\]|\\?#]{0,1024})?"""


class StringFinder:
    def __init__(self, catalog: Catalog, types: Collection[str]) -> None:
        self._arns, self._ids, self._names = ARN in types, ID in types, NAME in types
        self._shortest_ids = {
            prefix: len(prefix) + (18 if table.long_ids else 9)
            for table in sorted(catalog.tables.values(), key=lambda table: not table.long_ids)
            for prefix in each(table.id_prefix)
        }
        domains = [*catalog.aws_domains(), *catalog.domains]
        initials = re.escape("".join({letter for domain in domains for letter in (domain[0], domain[0].upper())}))
        self._domain = re.compile(rf"\.(?=[{initials}])(?i:{any_of(domains)})(?![\w-]|\.\w)(?={_URL_PATH})")
        self._urls = [_UrlRule(url, catalog.host_pattern(url)) for url in catalog.urls]
        schemes = [scheme for url in catalog.urls for scheme in each(url.schemes)]
        after_scheme = "|".join(f"(?<=(?i:{re.escape(scheme)})://)" for scheme in sorted(set(schemes))) or "(?!)"
        self._uri = re.compile(rf"://(?:{after_scheme})(?P<host>[\w.-]{{1,255}}+)(?![*?$%({{])(?={_URL_PATH})")
        self._in_url = lru_cache(maxsize=4096)(self._read_url)

    def may_hold(self, text: str) -> bool:
        """A quick test that most text fails. JSON passes it whenever a string in it would."""
        return bool(
            "arn:aws" in text
            or _ID_BODY.search(text)
            or self._domain.search(text)
            or self._uri.search(text)
            or ("\\" in text and ("\\u" in text or ":\\" in text))
            or ("%" in text and ("%7" in text or "%3A" in text))
        )

    def whole(self, text: str) -> list[Reference] | None:
        """What `find` gives for a string that is one plain ARN or id, as most references are. None for any other."""
        found = _WHOLE(text)
        if found is None or text.find("arn:aws", 1) > 0:
            return None
        if found.lastgroup == "arn":
            return [Reference(ARN, text)] if self._arns else []
        return self._id(found["prefix"], text) if self._ids else []

    def find(self, text: str) -> list[Reference]:
        """The references in a text. It stops with TooLarge as soon as they pass the limit."""
        found = list(islice(self._find(text), MAX_REFERENCES + 1))
        if len(found) > MAX_REFERENCES:
            raise TooLarge
        return found

    def _find(self, text: str) -> Iterator[Reference]:
        if "\\" in text:  # in a script or a template, an escape ends a word as what it stands for does
            text = _ESCAPED_SPACE.sub("\n", text).replace("\\/", "/")
        if "%3A" in text:  # a URL that has an ARN or another URL in it
            text = unquote(text).replace("\0", " ")
        if "arn:aws" in text:
            if self._arns:
                yield from (_arn_reference(text, match) for match in _ARN.finditer(text))
            text = _ARN.sub(" ", text)  # what is inside an ARN is no reference of its own
        if self._ids:
            for body in _ID_BODY.finditer(text):
                prefix = _word_before(text, body.start(), _WORD, 64).lstrip("-")
                yield from self._id(prefix, prefix + body[0])
        if self._names and ("." in text or "://" in text):
            yield from self._find_urls(text)

    def _id(self, prefix: str, word: str) -> list[Reference]:
        return [Reference(ID, word)] if len(word) >= self._shortest_ids.get(prefix, MAX_NAME_LENGTH) else []

    def _find_urls(self, text: str) -> Iterator[Reference]:
        for domain in self._domain.finditer(text):
            start = _word_before(text, domain.start(), _HOST, 255)
            # After a wildcard or a template variable stands only the end of some other name.
            if start and not text.endswith(("*", "}", ")", "$", "%"), 0, domain.start() - len(start)):
                yield from self._in_url("", (start + domain[0]).lower(), domain["path"] or "")
        for uri in self._uri.finditer(text):
            scheme = _word_before(text, uri.start(), string.ascii_letters + string.digits, 16).lower()
            yield from self._in_url(scheme, uri["host"].rstrip("."), uri["path"] or "")

    def _read_url(self, scheme: str, host: str, path: str) -> list[Reference]:
        found = [] if scheme else [Reference(NAME, host, HOST_KIND, guess=True)]
        for rule in self._urls:
            if rule.has in host and scheme in rule.schemes:
                found += rule.references(host, path)
        return found


class _UrlRule:
    def __init__(self, url: Url, host_pattern: str) -> None:
        self.has, self.schemes = url.has, each(url.schemes) or ("",)
        self._url = url
        self._host = host_pattern
        self._value = Template(url.value or "{name}")
        self._account, self._region = Template(url.account or "{account}"), Template(url.region or "{region}")

    def references(self, host: str, path: str) -> list[Reference]:
        in_host = re.fullmatch(self._host, host)
        in_path = in_host and re.match(self._url.path, path)
        if not in_host or not in_path:
            return []
        row = ParsedRow(in_host.groupdict() | in_path.groupdict())
        account, region = self._account.first(row), self._region.first(row)
        url = self._url
        return [
            Reference(NAME, name, url.to, account, region, url.guess, url.secret) for name in self._value.values(row)
        ]


def _arn_reference(text: str, match: re.Match[str]) -> Reference:
    start, arn = match.start(), match[0]
    if len(arn) == len(text) and arn[-1] != ".":
        return Reference(ARN, arn)
    if text.startswith("(", match.end()) and arn.endswith("$"):
        arn += "{"  # $(NAME) is a variable just as ${NAME} is
    longer = ""
    if start == 0:
        longer = text.rstrip()
    elif text[start - 1] in "\"'" and (end := text.find(text[start - 1], start, start + MAX_NAME_LENGTH)) > 0:
        longer = text[start:end]
    elif rest := _AFTER_COMMA.match(text, match.end()):
        longer = arn + rest[0].rstrip(",.")
    if len(longer) > MAX_NAME_LENGTH or "arn:aws" in longer[1:]:
        longer = ""
    if arn.count(":") > 5 and text.startswith(" ", match.end()):
        arn = arn.removesuffix(":")
    arn = arn.rstrip(".!") if "{" in arn else arn.rstrip(".!}")
    return Reference(ARN, arn, longer=longer if longer != arn else "")


def _word_before(text: str, end: int, characters: str, limit: int) -> str:
    window = text[max(0, end - limit) : end]
    return window[len(window.rstrip(characters)) :]
