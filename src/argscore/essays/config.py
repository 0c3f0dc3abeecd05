"""The settings of an essay run. docs/configuration.md explains each."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from argscore.core.config import Settings
from argscore.core.errors import quoted
from argscore.core.fields import Dropout, OneOrMore, Several, Share, as_list
from argscore.core.tables import normalised
from argscore.encoders.config import AdapterConfig, EncoderConfig, PooledConfig
from argscore.essays.models import MODELS
from argscore.essays.relations import EvidenceRule, TypeRules
from argscore.essays.schema import KAGGLE, LABEL_COLUMN, Schema
from argscore.runs.config import RunConfig
from argscore.runs.model import USER_MODEL


class WordVectorsConfig(Settings):
    source: str | None = None
    size: PositiveInt = 100
    epochs: PositiveInt = 10


class GraphConfig(Settings):
    # A sentence-transformers model whose cosines weigh the edges, in place of word2vec's.
    encoder: str | None = None
    evidence: EvidenceRule = "similarity"
    # In place of the paper's rules: the types that each type supports and attacks, or a table of annotated relations.
    supports: dict[str, Several[str]] = Field(default_factory=dict)
    attacks: dict[str, Several[str]] = Field(default_factory=dict)
    relations: str | None = None

    @model_validator(mode="after")
    def _has_one_source_of_edges(self) -> Self:
        if self.relations and (self.supports or self.attacks):
            raise ValueError("give either relations, or supports and attacks")
        return self

    def type_rules(self, schema: Schema) -> TypeRules:
        if self.supports or self.attacks:
            return TypeRules.from_tables(schema, self.supports, self.attacks)
        return TypeRules.of_the_paper(schema)


class AdaBoostConfig(Settings):
    stumps: PositiveInt = 100
    learning_rate: PositiveFloat = 1.0
    calibrate: bool = True
    sp_ranking: bool = True


class BiLstmConfig(Settings):
    hidden_size: PositiveInt = 64
    dense_size: PositiveInt = 64
    dropout: Dropout = 0.3
    max_tokens: PositiveInt = 400
    epochs: PositiveInt = 5
    patience: PositiveInt = 1
    # With several values these three are the paper's grid, searched on each fold's inner split.
    batch_size: OneOrMore[PositiveInt] = (64,)
    learning_rate: OneOrMore[PositiveFloat] = (0.005,)
    sp_ranking: OneOrMore[bool] = (True,)


class EssayNetworkConfig(Settings):
    hidden_size: int = Field(default=128, ge=2)
    dropout: Dropout = 0.2
    epochs: PositiveInt = 10
    learning_rate: PositiveFloat = 0.002
    seeds: PositiveInt = 3

    @property
    def width(self) -> int:
        return self.hidden_size


class PooledNetworkConfig(EssayNetworkConfig):
    dropout: Dropout = 0.3
    state_dropout: Dropout = 0.55
    epochs: PositiveInt = 8
    learning_rate: PositiveFloat = 0.003

    @property
    def width(self) -> int:
        return 2 * (self.hidden_size // 2)


class AdaptationConfig(AdapterConfig):
    """How the first of the pooled encoders learns before the folds."""

    masked_epochs: NonNegativeInt = 0
    # Further essays to keep for measuring: those on some prompts, and so many of the others.
    without_prompts: Several[str] = ()
    set_aside: NonNegativeInt = 0
    # The adapters of another run, in place of training them.
    adapters: str | None = None


GraphFeatures = Literal["sp_ranking", "local", "propagated", "h-categoriser", "df-quad", "quadratic-energy", "euler"]


class LightGbmConfig(Settings):
    rounds: PositiveInt = 350
    learning_rate: PositiveFloat = 0.07
    leaves: int = Field(default=24, ge=2, le=4096)
    min_leaf_rows: PositiveInt = 50
    feature_fraction: Share = 0.35
    l2: NonNegativeFloat = 20.0
    graph_features: Several[GraphFeatures] = ("sp_ranking", "local", "propagated")
    # Any further parameters, under LightGBM's own names.
    parameters: dict[str, JsonValue] = Field(default_factory=dict)


class TransformerConfig(EncoderConfig, AdapterConfig):
    fine_tune: bool = True
    learning_rate: PositiveFloat = 2e-4
    head_learning_rate: PositiveFloat = 3e-4


class PseudoLabelConfig(Settings):
    """Each student also learns from further essays, as the models before it rate them."""

    students: Several[str] = ()
    essays: PositiveInt | None = None


class SegmenterConfig(Settings):
    kind: Literal["light", "pooled", "none"] = "light"
    light_epochs: PositiveInt = 3
    pooled_epochs: PositiveInt = 8
    pooled_seeds: PositiveInt = 3
    # A run does not store this, so a segmenter that was put off can be added to it later.
    when: Literal["always", "if_quick"] = Field(default="always", exclude=True)


KAGGLE_COLUMNS = ("discourse_id", "essay_id", "essay_id_comp", "discourse_text", "discourse_type", "full_text")
READ_ANYWAY = frozenset(map(normalised, (*KAGGLE_COLUMNS, LABEL_COLUMN, "")))
RATING_NETWORKS = frozenset({"bilstm", "essay_network", "pooled_network", "transformer"})
ModelName = Annotated[str, AfterValidator(MODELS.checked)]


class EssayConfig(RunConfig):
    task: Literal["essays"] = "essays"
    models: OneOrMore[ModelName] = ("adaboost", "bilstm", "lightgbm")
    # A `module:Class` or `module:function` that the rating networks learn from, in place of cross entropy.
    loss: str | None = None
    # For each of those and each `module:Class` among the models, the arguments that it is made with.
    arguments: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    extra_columns: Several[str] = ()
    further_essays: str | None = None
    corpus: Schema = KAGGLE
    # Train only on essays with at most this many elements. The paper has 14.
    max_elements: PositiveInt | None = None
    word_vectors: WordVectorsConfig = WordVectorsConfig()
    graph: GraphConfig = GraphConfig()
    adaboost: AdaBoostConfig = AdaBoostConfig()
    bilstm: BiLstmConfig = BiLstmConfig()
    essay_network: EssayNetworkConfig = EssayNetworkConfig()
    lightgbm: LightGbmConfig = LightGbmConfig()
    pooled: PooledConfig = PooledConfig()
    pooled_network: PooledNetworkConfig = PooledNetworkConfig()
    adaptation: AdaptationConfig = AdaptationConfig()
    transformer: TransformerConfig = TransformerConfig()
    pseudo_labels: PseudoLabelConfig = PseudoLabelConfig()
    segmenter: SegmenterConfig = SegmenterConfig()

    @property
    def reads_pooled_states(self) -> bool:
        return bool({"pooled_lightgbm", "pooled_network"}.intersection(self.models)) or self.segmenter.kind == "pooled"

    @property
    def _reads_graph(self) -> bool:
        readers = {
            **dict.fromkeys(("essay_network", "pooled_network", "transformer"), True),
            **dict.fromkeys(("lightgbm", "pooled_lightgbm"), bool(self.lightgbm.graph_features)),
            "adaboost": self.adaboost.sp_ranking,
            "bilstm": any(self.bilstm.sp_ranking),
        }
        return self.blend.stack or any(map(readers.get, self.models))

    def unread(self) -> dict[str, str]:
        readers = {name: [name] for name in MODELS if name in type(self).model_fields}
        readers |= {"lightgbm": ["lightgbm", "pooled_lightgbm"], "pooled_network": ["pooled_network", "transformer"]}
        unread, graph, kind = self._without_readers(readers), self.graph, self.segmenter.kind
        pooled = "pooled_lightgbm or pooled_network in models, or segmenter.kind=pooled"
        reads_words = kind == "light" or self.blend.stack or any(name in MODELS for name in self.models)
        tuning = [f"transformer.{key}" for key in AdapterConfig.model_fields]
        learning = [f"adaptation.{key}" for key in (*AdapterConfig.model_fields, "masked_epochs")]
        choosing = ["adaptation.without_prompts", "adaptation.set_aside"]
        # Whether it is so, what is needed, and the keys that need it.
        needs: list[tuple[object, str, list[str]]] = [
            (self.reads_pooled_states, pooled, ["pooled", "adaptation.adapters", *learning]),
            (self.reads_pooled_states or self.pseudo_labels.students, pooled, choosing),
            (self.further_essays, "further_essays", choosing),
            (self.further_essays or self.adaptation.masked_epochs, "further_essays", learning[:-1]),
            (not self.adaptation.adapters, "no adaptation.adapters", learning),
            (RATING_NETWORKS.intersection(self.models), f"{' or '.join(sorted(RATING_NETWORKS))} in models", ["loss"]),
            (reads_words, "one of argscore's own models", ["word_vectors"]),
            (not self.word_vectors.source, "no word_vectors.source", ["word_vectors.size", "word_vectors.epochs"]),
            (self._reads_graph, "a model that has graph features", ["graph"]),
            (not (graph.relations or graph.supports or graph.attacks), "the paper's edges", ["graph.evidence"]),
            (self.transformer.fine_tune, "transformer.fine_tune=true", tuning),
            (self.pseudo_labels.students, "pseudo_labels.students", ["pseudo_labels.essays"]),
            (self.corpus == KAGGLE or kind == "none", "Kaggle's types and labels", ["segmenter"]),
            (kind != "none", "a segmenter", ["segmenter.when"]),
            (kind == "light", "segmenter.kind=light", ["segmenter.light_epochs"]),
            (kind == "pooled", "segmenter.kind=pooled", ["segmenter.pooled_epochs", "segmenter.pooled_seeds"]),
        ]
        for is_met, need, keys in needs:
            for key in () if is_met else keys:
                unread.setdefault(key, need)
        return unread

    def own_code(self) -> list[str]:
        return [*super().own_code(), *filter(None, [self.loss])]

    def data_paths(self) -> list[str]:
        return [*super().data_paths(), *filter(None, [self.further_essays])]

    def rating_encoders(self) -> list[EncoderConfig]:
        is_pooled = {"pooled_lightgbm", "pooled_network"}.intersection(self.models)
        return self.pooled.each() * bool(is_pooled) + [self.transformer] * ("transformer" in self.models)

    def sources(self) -> list[str]:
        encoders = self.pooled.each() * self.reads_pooled_states + self.rating_encoders()
        others = [self.word_vectors.source, self.graph.encoder, self.reads_pooled_states and self.adaptation.adapters]
        return [str(name) for name in (*others, *(each.encoder for each in encoders)) if name]

    @model_validator(mode="before")
    @classmethod
    def _gather_arguments(cls, given: Any) -> Any:
        """A user's model has a section under its name, as ours have."""
        settings, models = dict(given), [*as_list(given.get("models")), given.get("loss")]
        for name in (name for name in models if ":" in str(name) and name in settings):
            settings["arguments"] = {**settings.get("arguments", {}), name: settings.pop(name) or {}}
        return settings

    @field_validator("extra_columns")
    @classmethod
    def _are_the_users_own(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        taken = set(READ_ANYWAY)
        for column in columns:
            if normalised(column) in taken:
                raise ValueError(f"{column} is the label, a column that is read anyway, or named twice")
            taken.add(normalised(column))
        return columns

    @model_validator(mode="after")
    def _refers_to_what_exists(self) -> Self:
        if self.fold_by is not None and normalised(self.fold_by) in READ_ANYWAY:
            raise ValueError(f"fold_by is {quoted(self.fold_by)}; expected a column that essays share, as a prompt")
        if unused := [name for name in self.arguments if name not in (*self.models, self.loss)]:
            raise ValueError(f"arguments has a section {unused[0]}, which is not among the models, nor the loss")
        if self.loss is not None and not USER_MODEL.fullmatch(self.loss):
            raise ValueError(f"loss is {quoted(self.loss)}; expected module:Class or module:function, with no .py")
        self.graph.type_rules(self.corpus)
        return self

    @model_validator(mode="after")
    def _students_have_teachers_and_essays(self) -> Self:
        if not (students := self.pseudo_labels.students):
            return self
        if unknown := [name for name in students if name not in self.models[1:]]:
            raise ValueError(
                f"pseudo_labels.students has {quoted(unknown[0])}; expected one of models but the first, "
                "since those before a student teach it"
            )
        if not self.further_essays:
            raise ValueError("pseudo_labels.students needs further_essays with their elements")
        if self.extra_columns or self.graph.relations or self.corpus.types != KAGGLE.types:
            raise ValueError(
                "further essays have no extra columns, relations or other types, so none can be pseudo-labelled"
            )
        return self
