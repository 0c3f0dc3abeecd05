"""Standing words. They are looked up, and say nothing of why a model chose a rating."""

from argscore.classroom.assessment.signs import ADRIFT, BRIEF, NO_REASON, NOTHING_CONCRETE
from argscore.essays.schema import Kind

# What is said of a passage with each sign or with none, and what a class with many such could be taught.
SEEN = {
    BRIEF: ("has only {words} words", "that is brief"),
    NO_REASON: ("has no “because”, “so” or “since”", "with no word of reasoning"),
    ADRIFT: ("uses none of your position's key words", "with none of the position's key words"),
    NOTHING_CONCRETE: ("has no number, name, quotation or “for example”", "with nothing concrete"),
    None: ("could do more", "that could do more"),
}
ADVICE = {
    Kind.LEAD: {
        BRIEF: "Give the reader a scene, a fact or a question to care about, and lead from it to your position.",
        NOTHING_CONCRETE: "Open with one particular person, event or fact.",
        None: "Let its last sentence point straight at your position.",
    },
    Kind.POSITION: {
        BRIEF: "Say exactly what you hold, and bring your main reason into the same sentence.",
        NO_REASON: "Check that it names your main reason as well as your side.",
        None: "Make it as exact as you can: say who should do what, or how far your view holds.",
    },
    Kind.CLAIM: {
        BRIEF: "Make this reason specific: say who is affected, and how.",
        NO_REASON: "Say why this counts in favour of your position.",
        None: "Put it as one specific point that someone could disagree with.",
    },
    Kind.COUNTERCLAIM: {
        BRIEF: "Give the objection at its strongest: say who holds it, and why.",
        NO_REASON: "Check that it gives the other side's reason as well as their view.",
        None: "Put the objection as a thoughtful opponent would.",
    },
    Kind.REBUTTAL: {
        BRIEF: "Say more fully why the objection fails, before you move on.",
        NO_REASON: "Say why the objection fails: what it gets wrong, or leaves out.",
        None: "Tie each part of your answer to what the other side said.",
    },
    Kind.EVIDENCE: {
        BRIEF: "Add a detail that a reader could check or picture, then say what it proves.",
        NO_REASON: "End it with a sentence that explains how it shows your point.",
        ADRIFT: "Add a sentence that says how it bears on your position.",
        NOTHING_CONCRETE: "Give one real case or one source.",
        None: "Keep its best example, cut what strays from it, and explain what it proves.",
    },
    Kind.CONCLUDING_STATEMENT: {
        BRIEF: "Bring your position and each of your main reasons together, and say why they matter.",
        ADRIFT: "Come back to your position before you close.",
        NO_REASON: "Remind the reader why your position holds.",
        None: "Gather your reasons in new words, and leave the reader with why they matter.",
    },
}
# For repeated sentences and for filler: the topic, what is said, and what to do.
CUTS = {
    True: (
        "Repeated sentences",
        "This repeats what you have already said",
        "Cut it, as far as it is struck through. It earns nothing.",
    ),
    False: (
        "Filler",
        "This seems to say nothing about your subject",
        "Cut it, or put a reason or an example in its place. It earns nothing.",
    ),
}

# For each gap: how urgent it is, what to do where it is a fact, and what to ask where it is not.
GAPS = {
    "No Position": (
        2.0,
        "Add one sentence, near the start, that says which side you take.",
        "Check that one sentence clearly says which side you take.",
    ),
    "No Claim": (
        0.9,
        "State each reason for your position in a sentence of its own.",
        "Check that each of your reasons is stated in a sentence of its own.",
    ),
    "No Evidence": (
        1.3,
        "Back each reason with a fact, an example or a quotation.",
        "Check that a fact, an example or a quotation backs each reason.",
    ),
    "No Concluding Statement": (
        1.0,
        "Add a last paragraph that gathers your reasons in new words.",
        "Check that your ending gathers your reasons.",
    ),
    "Claim without Evidence": (
        0.7,
        "Follow it with a fact or an example.",
        "If this is one of your reasons, check that a fact or an example backs it.",
    ),
    "Unanswered Counterclaim": (
        0.9,
        "Say why your position still holds.",
        "If this is the other side's view, check that you answer it.",
    ),
}
