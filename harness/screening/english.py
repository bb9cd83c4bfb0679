"""Everyday words that are also names of functions. In prose, such a word is not taken for the function."""

import re

_ENDING = re.compile(r"(ing|ed|es|s|ers?|ors?|ly|able|ations?|ions?|ments?|ness|al)$")
_WORDS = """
abort absolute accept access account acquire action activate active adapt add address adjust advance after
age aggregate alias align all allocate allow amount analyse analyze and annotate answer any append apply
approve archive area argument arrange array ask assemble assert assign at attach attempt attribute audit
authenticate author authorize available average back backup backward balance bar base batch before begin
best between big binary bind bit blank block body book boolean border bottom bound box branch break broadcast
browse bucket buffer bug build bump bundle button buy by byte cache calculate call callback can cancel
capacity capitalize capture card cart case cast catch category ceiling cell center centre chain change channel
character charge chart check checkout child children choice choose chunk circle claim clamp class classify
clean cleanup clear click client clip clock clone close cluster code coerce collapse collect color colour
column combine command comment commit compact compare comparison compile complete complex component compose
compress compute concatenate condition config configure confirm connect constant constrain construct consume
contain content context continue control conversion convert cookie coordinate copy core correct cost count
cover crash create credit crop cross current cursor custom cut cycle data database date day deactivate debug
decide decimal declare decode decompose decompress decorate decrease decrement decrypt default defer define
degree delay delete delimit delta density depend dependency deploy deposit deprecate depth derivative derive
describe description deserialize destroy detach detail detect determine diameter dictionary diff difference
digest digit dimension direct directory disable discard disconnect discount discover dispatch display dispose
distance distinct distribute divide do document domain done dot double down download drain draw drop dump
duplicate duration each echo edge edit element email embed emit empty enable encode encrypt end enforce ensure
enter entry enumerate environment equal equality erase error escape estimate evaluate even event every evict
exact example except exchange exclude execute exist exit expand expansion expect expire explain explode export
expose express extend extension extra extract factor factorial factory fail failure fallback false fast
feature fee feed fetch field figure file filename fill filter final finalize find finish fire first fit fix
fixture flag flat flatten flip float floor flow flush focus fold follow font for force fork form format
forward fraction frame free freeze frequency from front full function gather generate get give global go good
grade graph greet grid group grow guard guess half handle has hash head health height hello help hidden hide
high highlight history hit hold home hook host hour icon id identifier identify identity if ignore image
import in include increase increment indent index infer info inherit initial initialize inject inline inner
input insert inside inspect install instance integer integrate interest interpolate interpret intersect
interval invalid invalidate inverse invert invoke is issue it item iterate job join jump keep key keyword kill
kind label language large last latest launch layer layout lazy lead leaf leave left legend length less letter
level limit line linear link list listen literal load local locale locate lock log login logout long look
lookup loop low lowercase main make manage map margin mark mask match matrix maximum mean measure median
member memory menu merge message metadata method metric middle migrate minimum minus minute mirror miss mix
mock mode model modify module monitor month more most mount move multiple multiply must mutate name natural
near nearest need negate negative neighbor neighbour nest network new next no node none normalise normalize
not note notify now null number numeric object observe odd of off offset old on once one only open operate
optimize option or order ordinal origin other out outer output over overflow overlap override own pack package
pad page paginate paint pair paragraph parallel parameter parent parse part partial partition pass password
paste patch path pattern pause pay payload peek pending percent percentage perform period permission permute
persist pick piece pin ping pipe pipeline pivot place plain plan play plot plugin plural pluralize plus point
policy poll pool pop populate port position positive post power precision predict prefix prepare prepend
present press pretty preview previous price prime print priority probe process produce product profile
progress project prompt property protect protocol provide proxy prune public publish pull purge push put
quantity query question queue quit quote radius raise random range rank rate ratio raw reach read ready real
reason rebuild receive record recover redirect reduce reference reflect refresh refund register reject
relative release reload remain remainder remote remove rename render reorder repair repeat replace reply
report represent request require reserve reset reshape resize resolution resolve resource respond response
rest restart restore restrict result resume retrieve retry return reverse revert review revoke rewrite right
role roll rollback root rotate round route row rule run safe same sample sanitize save say scale scan schedule
schema scope score screen script scroll search second section secure see seed seek segment select self sell
send sentence separate sequence serialise serialize series serve service session set setup shape share shell
shift ship short shorten should show shrink shuffle shutdown side sign signal signature similar simple
simplify simulate single size skip sleep slice slide slot slow slug small smooth snapshot solve some sort
source space span spawn special speed spell spin split spread square squeeze stack stage standard start state
static statistic status step stock stop storage store stream strict string strip structure style subject
submit subscribe subset substitute subtotal subtract success suffix suggest sum summarize summary support
suppress swap switch symbol sync syntax system tab table tag tail take tally target task tax tell template
term terminate test text that the then theme this thread threshold throttle throw tick tidy tile time timeout
timestamp timezone title to today toggle token tokenize tool top total touch trace track train transact
transfer transform translate transpose traverse tree trigger trim triple true truncate try tuple turn twice
two type undo unescape union unique unit unknown unlink unload unlock unpack unquote unregister unset
unsubscribe until unwrap up update upgrade upload upper uppercase url usage use valid validate value variable
variance vector verbose verify version view visible visit volume vote wait walk warn watch web week weight
what when where which while whitespace width window with withdraw within word work wrap write year yes yield
zero zip zone zoom
"""
_KNOWN = frozenset(_WORDS.split())
_KEYWORDS = """
and as async await break case catch class const continue def defer elif else err except false False final finally
fn for func function if import in instanceof is let match mut new nil None not null or pub public raise return
self static this throw true True try typeof undefined var void while with yield
"""
KEYWORDS = frozenset(_KEYWORDS.split())
GRAMMAR_WORDS = frozenset(
    {"a", "an", "and", "as", "at", "be", "by", "can", "do", "for", "from", "get", "has", "if", "in", "is", "it"}
    | {"new", "no", "not", "of", "on", "or", "set", "should", "the", "to", "with"}
)


def stem(word: str) -> str:
    """The same for "parse", "parses" and "parsing"."""
    word = word.lower()
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and not word.endswith("ss") and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)
    return word


def is_everyday_word(name: str) -> bool:
    if not (name.islower() or name.istitle()):
        return False
    word = name.lower()
    root = _ENDING.sub("", word)
    undoubled = root[:-1] if root[-2:-1] == root[-1:] else root
    forms = (word, word.removesuffix("s"), root, root + "e", root + "ate", undoubled, re.sub("i$", "y", root))
    return len(word) < 3 or not _KNOWN.isdisjoint(forms)
