"""The forms in which files hold gains, and what a table's title or labels say of that."""

import re
from collections.abc import Set

import numpy as np

from bitjoule.core import physics
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.tables.wording import about_the_numbers, stated_units, words

FLAGS = {  # of `load`, with their help
    "db": "The gains are in dB.",
    "amplitudes": "The gains are amplitudes.",
    "losses": "The file holds path losses, not gains.",
}
_FORMS = {  # by the words that name them
    "db": "dbi?|decibels?",
    "linear": "lin|linear",
    "amplitudes": "amplitudes?|magnitudes?",
    "losses": "(path)?loss(es)?|attenuations?|pl",
    "no gains": "distances?|delays?|angles?|phases?|rssi|rsrp|positions?|coordinates",
}
_NEUTRAL = (  # words that leave a title's meaning as it is
    r"\d+|\w|km|deg|rad|[nuµm]s|gains?|channels?|path|power|matrix|table|values?|entries|numbers"
    "|all|are|is|at|in|of|the|for|between|from|to|and|each|every|units?|scale|links?|users?|pairs?"
    "|[rt]x|receivers?|transmitters?|rows?|columns?|run|measured|simulated|mean|average"
)
_OF_THE_MODEL = (  # like "path loss exponent" and "gains with path loss"
    r"(?i)loss[ _-](exponent|model)|(?<=gain).*\b(with(out)?|incl\w*|from|by|no)\b.*loss(es)?"
)
_SQUARED = r"(?i)square|\^ ?2|²"
_OF_A_SETTING = r"(?i)noise|transmit |tx[ _]power|p_?max|\b(\w?w) ?/ ?\1\b"


def stated_forms(
    texts: list[str], stored: Array, flags: Set[str]
) -> tuple[set[str], dict[str, str]]:
    """The `flags` and those that the texts add, and the text behind each form that they state.

    A text counts if all its words are known. One that only mentions a form needs the flag.
    """
    _check_no_powers(texts)
    stated: dict[str, str] = {}
    mentioned: dict[str, str] = {}
    for text in texts:
        forms, is_clear = _forms_in(text)
        (stated if is_clear else mentioned).update(dict.fromkeys(forms, text))
    if "no gains" in stated:
        raise InputError(f"By {stated['no gains']!r}, the numbers are no gains. Give the gains.")
    in_db = "db" in {*flags, *stated}
    if in_db and "linear" in stated:
        source = repr(stated["db"]) if "db" in stated else "--db"
        raise InputError(f"{stated['linear']!r} says linear, but {source} dB. Correct one of them.")
    # Many call a gain the path loss, and then write it as 1e-8 or -80 dB.
    no_loss = 0 if in_db or "db" in mentioned else 1
    if "losses" in stated and not (stored.real > no_loss).any():
        del stated["losses"]
    if "losses" in mentioned and (stored.real < no_loss).any():
        del mentioned["losses"]
    if "losses" in stated and not (in_db or "linear" in stated):
        mentioned["losses"] = stated.pop("losses")
    forms = {*flags, *stated}
    settled = {"amplitudes"} if in_db else {"db"} if "linear" in stated else set()
    _check_confirmed({form: mentioned[form] for form in mentioned.keys() - forms - settled})
    return forms & FLAGS.keys(), stated


def _check_no_powers(texts: list[str]) -> None:
    for unit, text in stated_units(texts).items():
        if re.search("(?i)w|dbm|%|percent|ppm", unit) and not re.search(_OF_A_SETTING, text):
            raise InputError(
                f"{text!r} speaks of {unit}, but gains are plain ratios or dB. Divide received "
                "powers by the power sent. If those words are about something else, delete them."
            )


def _forms_in(text: str) -> tuple[set[str], bool]:
    """The forms that a text names, and whether it says nothing else."""
    text = re.sub(r"\|\w+\|", " amplitude ", about_the_numbers(text))
    text = re.sub(r"(?i)voltage gain|sqrt|square roots?", " perhaps amplitude ", text)
    found = words(re.sub(_OF_THE_MODEL, " model ", text))
    forms = {form for form, names in _FORMS.items() if any(re.fullmatch(names, w) for w in found)}
    if re.search(_SQUARED, text):
        forms.discard("amplitudes")
    known = "|".join([_NEUTRAL, *_FORMS.values()])
    is_mixed = bool(forms & {"losses", "no gains"}) and "gain" in text.lower()
    return forms, all(re.fullmatch(known, word) for word in found) and not is_mixed


def _check_confirmed(mentioned: dict[str, str]) -> None:
    needed = [flag for flag in FLAGS if flag in mentioned]
    if not needed:
        return
    texts = " and ".join(dict.fromkeys(repr(mentioned[flag]) for flag in needed))
    options = " ".join(f"--{flag}" for flag in needed)
    keywords = ", ".join(f"{flag}=True" for flag in needed)
    in_db = " For losses in dB, add --db." if needed == ["losses"] else ""
    raise InputError(
        f"By {texts}, the numbers may not be linear power gains. To confirm that, say {options} "
        f"({keywords} in load).{in_db} If those words are about something else, delete them."
    )


def power_gains(stored: Array, forms: Set[str]) -> Array:
    numbers = stored.astype(np.result_type(stored, float))
    with np.errstate(over="ignore"):
        if "db" in forms:
            gains = 10 ** (numbers / (-10 if "losses" in forms else 10))
        else:
            gains = np.abs(numbers) ** 2 if "amplitudes" in forms else numbers
        if "losses" in forms and "db" not in forms:
            if (gains.real <= 0).any():
                raise InputError(
                    "A path loss is 0 or negative. Give inf for a path that is blocked, and for "
                    "losses in dB add --db (db=True in load)."
                )
            gains = 1 / gains
    if "losses" in forms:
        physics.check_losses(gains.real)
    return np.asarray(gains)
