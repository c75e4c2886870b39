"""Messages name a setting as Python spells it. This respells them as options.

A setting stands in backticks, with or without a value: `exclude=`, `decimal="comma"`.
"""

import html
import re

NAMES = "features|exclude|k|sheet|decimal|header|encoding|keep_extremes"
SETTING = re.compile(rf'(`(?:{NAMES})=[-\w"]*`)')


def as_option(setting: str) -> str:
    name, value = setting.strip("`").replace('"', "").split("=")
    answers = {"True": "yes", "False": "no"} if name == "header" else {"True": ""}
    return f"--{name.replace('_', '-')} {answers.get(value, value)}".rstrip()


def options_in_text(text: str) -> str:
    return SETTING.sub(lambda match: as_option(match[0]), text)


def options_in_html(page: str) -> str:
    setting = rf"(?<=<code>)(?:{NAMES})=[^<]*"
    return re.sub(setting, lambda match: as_option(html.unescape(match[0])), page)
