"""Comments and prose as words, each weighed by how little the course gives cause to write it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from .pieces import RUN, Keys, Kind, Prints, code_of, keys_of, runs

# Chinese and Japanese have no spaces, so each character stands for a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_NOT_PROSE = re.compile(
    r"\$\$?[^$]{0,500}\$\$?|`[^`\n]{0,200}`|\\[a-z]+|https?://\S+|!\[.{0,200}?\)"
)
_COMMENT_OR_STRING = re.compile(
    r"""(?P<comment>\#.*(?:\n[ \t]*\#.*)*)"""
    r"""|(?P<long>"{3}(?s:.*?)(?:"{3}|\Z)|'{3}(?s:.*?)(?:'{3}|\Z))"""
    r"""|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
)
_DISABLED_CODE = re.compile(
    r"(?m)#[ \t]*(?:return\b.*[(*]|[\w.,\[\]\"' ]{1,60}[-+*/]?= |[\w.]+\(|assert |(?:from \S+ )?"
    r"import |(?:if|elif|for|while|def) .*:$).*"
)


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_GRAMMAR = _set_of(
    """all also an and any are as at be because been both but by can do does each for from get
    gets has have here how if in into is it its just must need needs no not of on one only or
    our out over same should since so than that the their them then there these they this those
    to up use was we were what when where which while will with would you your"""
)
# What anyone may write about this subject, whether or not the lessons do.
_TRADE = _set_of(
    """accumulate according across actually algorithm already apply avoid backprop
    backpropagation backwards bfs calculate case chain check children code compute convert
    correct correction create current denominator derivative dfs dim dimension edge element
    elementwise ensure equal error expand extra finally fix formula function grad handle helper
    implement implementation incoming index initial initialise initialize instead iterate
    iterative leading local loop make mask match multiply note numerator numerical operand
    original otherwise partial post process propagate quotient recursion recursive reduce remove
    respect restore result reverse safe simply size skip solution sort special stability store
    sure therefore todo topological traversal traverse update upstream using value variable
    visited work wrt"""
)
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly", "r", "er")
_SYMBOL, _FILLER, _ORDINARY, _UNUSUAL = 0.1, 0.3, 0.7, 2.5

_code_of = lru_cache(maxsize=16384)(code_of)


def comments_in(code: str) -> Iterator[str]:
    """Each block of comments, and each docstring or other sentence in quotes."""
    for found in _COMMENT_OR_STRING.finditer(code):
        text = _DISABLED_CODE.sub("", found[0]) if found["comment"] else found[0]
        if text.count(" ") > 1 or not text.isascii():
            yield "\n".join(filter(None, map(str.strip, text.split("\n"))))


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def word_keys(text: str, kind: Kind) -> Keys:
    return _keys(words_in(_prose(text)), kind)


def word_prints(text: str, kind: Kind, vocabulary: Collection[str]) -> Prints:
    """`vocabulary` has the course's own words."""
    found = list(_WORD.finditer(_prose(text)))
    words = [word[0].lower() for word in found]
    each = np.array([_weight(word, vocabulary) for word in words], np.float32)
    if (each == _UNUSUAL).sum() > 0.7 * len(words):
        each = each.clip(max=1)  # It is in another language, where any word looks unusual.
    keys = _keys(words, kind)
    weights = each[np.arange(len(keys))[:, None] + np.arange(RUN[kind])].mean(axis=1)
    return Prints(text, keys, weights, [word.span() for word in found])


def _prose(text: str) -> str:
    """Formulas, quoted code and links are blanked: there is one way to write each."""
    return _NOT_PROSE.sub(lambda found: " " * len(found[0]), text)


def _keys(words: list[str], kind: Kind) -> Keys:
    return keys_of(runs(list(map(_code_of, words)), RUN[kind]))


def _weight(word: str, vocabulary: Collection[str]) -> float:
    if word in _GRAMMAR:
        return _FILLER
    if len(word) < 3:
        return _SYMBOL if word.isascii() else _ORDINARY
    stems = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending)]
    forms = (form for stem in stems for form in (stem, f"{stem}e", f"{stem}s"))
    return _ORDINARY if any(f in vocabulary or f in _TRADE for f in forms) else _UNUSUAL
