"""The English words by which roles.py knows a column's name, or a survey's answer."""

# A name that ends in one of these, or begins with one and has two words, is an
# identifier: `customer id`, `zip code`.
IDS = {"id", "uid", "uuid", "guid", "identifier", "zip", "zipcode", "postcode", "phone"}
# After a word of RECORDS, these make an identifier: `sample no`, `order ref`.
NUMBERING = {"no", "nr", "number", "num", "code", "key", "idx", "ref"}
PEOPLE = {
    "subject", "participant", "patient", "respondent", "student", "user", "customer",
    "client", "member", "employee", "passenger", "person",
}  # fmt: skip
# Words for what one row represents.
RECORDS = PEOPLE | {
    "index", "row", "rownames", "unnamed", "serial", "obs", "record", "sample", "case",
    "order", "product", "item", "transaction", "animal", "tag",
}  # fmt: skip
# A column of this name may hold the answer that clusters should be compared with.
OUTCOMES = {
    "target", "label", "class", "cluster", "group", "category", "type", "kind",
    "species", "variety", "outcome", "segment", "diagnosis",
}  # fmt: skip
# Numbers under such a name are codes for groups, and measure nothing.
LABELS = OUTCOMES | {
    "code", "region", "branch", "store", "site", "department", "dept", "district",
    "zone", "channel", "treatment", "diet",
}  # fmt: skip
# Numbers under such a name may record when a row was entered.
TIMES = {
    "t", "ts", "time", "timestamp", "stamp", "datetime", "date", "epoch", "unix", "at",
    "elapsed", "clock", "when", "created", "recorded", "logged", "entered", "updated",
    "modified", "day", "week", "month", "batch", "run", "session", "seq", "sequence",
}  # fmt: skip
REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks"}
NAMES = {f"{whose}name" for whose in (*PEOPLE, "", "first", "last", "full", "sur")}

# The words of a survey's answers, by their rank on a scale.
ANSWERS = {
    -2: "never",
    -1: "disagree dissatisfied unsatisfied unlikely unimportant rarely poor bad low",
    0: "neutral neither undecided sometimes fair average medium moderate",
    1: "agree satisfied likely important often usually good high",
    2: "always excellent",
}
# Each of these multiplies the rank of the answer that it stands in.
DEGREES = {"strongly": 1.5, "very": 1.5, "somewhat": 0.5, "slightly": 0.5, "not": -1}
