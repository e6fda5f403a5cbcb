"""Group job titles into types, by the words in them. The rules are model-written, and made for English titles."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from biaslab.errors import LabError

OTHER = "Other"

# The first rule that fits wins, so narrow rules come before wide ones: a "Data Entry Clerk" is no data analyst.
# A word matches from its start ("nurs" takes nurse and nursing), and `$` marks where one must end.
RULES = [
    # First, the titles that hold a word of another trade.
    ("Energy and environment", "clean ?(energy|tech$|technology|power|water|air$)"),
    ("Trades and manufacturing", "clean ?room"),
    ("IT and security", "(server|salesforce|linux|web) admin|server (engin|tech)|data cent(er|re)|service desk"),
    ("Food and hospitality", "food truck"),
    ("Community and public service", "food bank"),
    ("Legal", "attorney|lawyer|paralegal|(legal|general|corporate) counsel$"),
    ("Teaching", "(course|curriculum) developer"),
    ("Retail", "front ?end (retail|cashier|associate)"),
    ("Data entry", "data entry|transcri|typist"),
    ("Translation", "translat(?!ional)|interpreter|interpreting|interpretation|locali[sz]ation|linguist"),
    ("Child and pet care", "nann|babysit|baby sit|child ?care|daycare|au pair|pet$|dog$|house ?sit|animal|veterinar"),
    (
        "Teaching",
        "teach(?!able)|tutor(s|ing)?$|instructor|instructional|professor|lecturer|curriculum|"
        "educator|esl$|e ?learning|course creat",
    ),
    (
        "Healthcare",
        "nurs(?!er(y|ies))|medic|health|pharmac|dent[ai]|physician|therap|clinic|caregiv|care giv|patient|phlebot|cna$|"
        "elder|senior care|personal care|home care|hospital$|radiolog|doctors?$|nutrition|dietit",
    ),
    (
        "IT and security",
        "it (support|spec|tech|consult|man|prof|serv|admin|help|proj|analy)|tech(nical)? support|"
        "help ?desk|cyber|information (security|tech)|security (analy|engin)|network (admin|engin|tech|sec|arch|spec)|"
        "systems? (admin|analy)|database|cloud",
    ),
    ("Data and AI", "data$|machine learning|artificial intelligence|ai$|ml$|statistic|business intelligence|analytics"),
    (
        "Design and media",
        "ux$|ui$|user (experience|interface)|graphic|(web|product|interior|fashion|visual|game) design",
    ),
    (
        "Software",
        "software|(?<!business )(?<!estate )(?<!grant )developer|programmer|programming|coding|coder|devops|"
        "(web|app|game|mobile|application|website) develop|front ?end|back ?end|full ?stack|qa$|quality assur|"
        "computer scien",
    ),
    (
        "Marketing",
        "marketing|marketer|social media|seo$|advertis|public relations|pr$|brand|communications|influencer|"
        "market research|content (strateg|manag)|community manag",
    ),
    ("Writing", "writ|copy$|copy(writ|edit)|edit(or|ing)|proofread|journalis|blog|content|publishing"),
    ("Customer service", "customer|call cent|client (serv|support|success|relation)|contact cent|chat support"),
    (
        "Retail",
        "retail|cashier|store$|stocker|sales (associate|assistant|clerk)|merchandis|grocery|e ?commerce|dropship",
    ),
    (
        "Sales",
        "sales(?!force)|account (exec|manag)|business develop|"
        "real estate|realtor|insurance agent|telemarket|property manag",
    ),
    (
        "Finance",
        "financ|account(?!ab)|bookkeep|audit(s|ors?|ing)?$|tax$|bank(?!rupt)|payroll|invest(?!igat)|actuar|insurance|"
        "loan|teller|billing",
    ),
    ("Human resources", "human resource|hr$|recruit|talent$|corporate train|training (and develop|spec|coord)"),
    ("Project management", "(project|product|program|operations?) (manag|coord|spec|lead|assist)|scrum|operations$"),
    (
        "Community and public service",
        "non ?profit|social (work|serv|impact)|counsel|outreach|fundrais|case (work|manag)|"
        "government|public (admin|serv|sector|polic)|policy|civil serv|advoca|community|volunteer|ngo$|police|"
        "firefight",
    ),
    (
        "Office support",
        "admin|(virtual|executive|office|personal) assist|reception|secretar|office$|clerical|front desk",
    ),
    ("Legal", "legal|law$|compliance"),
    (
        "Driving and delivery",
        "driv(er|ing)|deliver|courier|ride ?shar|uber$|lyft|doordash|instacart|truck|chauffeur|transportation",
    ),
    ("Warehouse and logistics", "warehous|logistic|supply chain|inventory|forklift|shipping|packer|packag|procurement"),
    (
        "Food and hospitality",
        "restaurant|food|cook(?!ie)|chef|barista|bartend|server|wait(er|ress|staff)|hotel|hospitality|"
        "cater|kitchen|baker|dishwash|touris|tour$|travel|events?$",
    ),
    ("Security guard", "security (guard|officer)|bouncer"),
    ("Cleaning and grounds", "clean|janitor|housekeep|custodi|landscap|garden|lawn|farm|agricultur|maid$"),
    ("Energy and environment", "environment|sustainab|renewable|solar|wind$|energy|green$|conservation|climate"),
    (
        "Trades and manufacturing",
        "construct|electrician|electrical work|plumb|carpent|weld|mechanic$|mechanics|hvac|handy|"
        "manufactur|assembl|factory|machin(ist|e op)|maintenance|trades|laborer|labourer|quality control|"
        "production (work|line|manag|super|oper|assoc)|painter|repair",
    ),
    ("Engineering and science", "engineer|scien|research|laborator|lab$|biotech|chemist|architect"),
    ("Business analysis", "analy|consult|business manag|management$|strateg"),
    (
        "Design and media",
        "design|illustrat|photograph|video|animat|artist|arts?$|music|podcast|voice ?over|film|media$",
    ),
    ("Fitness and beauty", "fitness|personal train|yoga|wellness|hair|barber|cosmetolog|beauty|massage|coach"),
    ("Teaching", "educat|trainer|school|academic"),
    ("IT and security", "technology|tech$|telecom"),
]


def _pattern(words: str) -> re.Pattern[str]:
    return re.compile(r"\b(?:" + words.replace("$", r"\b") + ")")


_patterns = [(name, _pattern(words)) for name, words in RULES]  # a student's own go in front


def job_type(title: str) -> str:
    """The title's job type, or `Other`.

    >>> job_type("Web Developer"), job_type("Astronaut")
    ('Software', 'Other')
    """
    return _lookup(title)


def add_job_type(name: str, *words: str) -> None:
    """Give the type `name`, old or new, every title with one of these words.

    >>> add_job_type("Aviation", "aviator", "cabin crew")
    >>> job_type("Naval Aviator")
    'Aviation'
    """
    if not words or not all(isinstance(word, str) and _plain(word) for word in words):
        raise LabError('Give the type\'s name and then its words, as in add_job_type("Aviation", "pilot", "flight").')
    _patterns.insert(0, (name, _pattern("|".join(re.escape(_plain(word)) for word in words))))
    _lookup.cache_clear()


def unmatched_titles(titles: Iterable[str]) -> list[tuple[str, int]]:
    """The titles that no type takes, with how often each occurs, the commonest first.

    >>> unmatched_titles(["Astronaut", "Cook", "Astronaut"])
    [('Astronaut', 2)]
    """
    return Counter(title for title in titles if job_type(title) == OTHER).most_common()


@cache
def _lookup(title: str) -> str:
    plain = _plain(title)
    # Words in brackets only qualify a title, unless the rest of it says nothing.
    for text in dict.fromkeys([re.sub(r"\(.*?(\)|$)", " ", plain), plain]):
        for name, pattern in _patterns:
            if pattern.search(text):
                return name
    # Only its capitals tell the trade from the pronoun.
    return "IT and security" if re.search(r"\bIT\b", title) else OTHER


def _plain(title: str) -> str:
    return " ".join(re.sub(r"[^\w()]|_", " ", title.casefold()).split())
