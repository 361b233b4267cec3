"""The worker that queries sales and stock."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal, TypeVar
from weakref import WeakKeyDictionary

from pydantic import BaseModel, ConfigDict, create_model

from cardmesh import Ask, Context, Decline, Fail, Invalid, Mark, ModelUnavailable, Worker

from .answers import sales_answer, stock_answer
from .constraints import check_region
from .examples import EXAMPLES
from .fitting import fit, profile
from .grains import GRAINS
from .ledger import Ledger, Mismatch
from .mentions import speaks_of, without_cues
from .query import COLUMN_NAMES, Question, Selection
from .reading import Reading, read_conversation
from .results import DayTotal, InventoryData, SalesAnswer, SalesData, TableProfile, label
from .roles import FIGURE
from .scope import settle_scope
from .sources import Layout, naming_the_input, open_ledger
from .wording import Wording

worker = Worker("data_fetcher", "Answers questions on the user's tables.")

Data = TypeVar("Data", bound=SalesData | InventoryData)

_DECIMALS: dict[str | None, Literal[".", ","]] = {"point": ".", "comma": ","}
_SHOWN_VALUES = 20
_SHOWN_DAYS = 62
_unseen = partial(label, verbatim=True, hidden=True)


class Options(BaseModel):
    day_first: Annotated[bool | None, _unseen("Day first", "日在月前")] = None
    decimal_mark: Annotated[
        Literal["point", "comma"] | None, _unseen("Decimal mark", "小数点符号")
    ] = None
    fields: Annotated[
        list[Literal["amount", "quantity"]], label("Fields", "字段", hidden=True, fresh=True)
    ] = ["amount", "quantity"]
    phrases: Annotated[list[str], Mark(hidden=True, fresh=True)] = []
    """Holds the `names` by which a skill claims the parts of a request that it reads itself."""


class SalesFile(Options):
    sales_columns: Annotated[dict[str, str], _unseen("Sales columns", "销售列名")] = {}
    sales_sheet: Annotated[str | None, _unseen("Sales tab", "销售工作表")] = None


class SalesQuery(SalesFile, Question):
    model_config = ConfigDict(
        json_schema_extra={
            "description": f"{COLUMN_NAMES} Names need not be exact: they are fitted to the file."
        }
    )


# The same query for the catch-all skill. It is all hidden, so that no model is asked to fill it.
_hidden: dict[str, Any] = {
    name: (Annotated[field.annotation, Mark(hidden=True, fresh=True)], field.default)
    for name, field in Question.model_fields.items()
}


class UnseenQuery(create_model("Unseen", __base__=SalesFile, **_hidden)):  # type: ignore[misc]
    def seen(self) -> SalesQuery:
        return SalesQuery(**self.model_dump(exclude_unset=True))


class InventoryQuery(Options, Selection):
    inventory_columns: Annotated[dict[str, str], _unseen("Inventory columns", "库存列名")] = {}
    inventory_sheet: Annotated[str | None, _unseen("Inventory tab", "库存工作表")] = None


_given: WeakKeyDictionary[Context, set[str]] = WeakKeyDictionary()
"""The inputs that came with each attempt's task, and not from an earlier turn."""


def _claiming(*others: str) -> dict[str, Callable[..., list[str]]]:
    """`names` that leave only other skills' words for the mesh to read, and to report as unread."""

    def phrases(given: Mapping[str, Any], ctx: Context) -> list[str]:
        _given[ctx] = {*given, *ctx.constraints}
        return without_cues(ctx.goal, *others)

    return {"phrases": phrases}


def _check(data: SalesData | InventoryData, ctx: Context) -> None:
    if data.region is not None:
        check_region(data.regions, ctx)


def _sales(query: SalesQuery, ctx: Context, *, as_read: bool = False) -> SalesData:
    with naming_the_input("sales", Wording(ctx.language)):
        ledger = _open_sales(query, ctx)
        answer = partial(sales_answer, fields=query.fields, today=ctx.today)
        data = _answered(ledger, *_question(ledger, query, ctx), answer, ctx, as_read)
    days, is_daily = data.daily, data.focus and data.focus.adds_up and "day" not in query.group_by
    if ctx.model is not None and is_daily and 1 < len(days.dates) <= _SHOWN_DAYS:
        pairs = zip(days.dates, days.total, strict=True)
        data.by_day = [DayTotal(day=day, amount=total) for day, total in pairs if total is not None]
    return data


def _stock(query: InventoryQuery, ctx: Context, *, as_read: bool = False) -> InventoryData:
    say = Wording(ctx.language)
    is_asked = ctx.read_by_code and speaks_of(ctx.goal, "stock")

    def without_stock(why: str) -> InventoryData:
        return InventoryData(notices=[why]) if is_asked else InventoryData(remarks=[why])

    with naming_the_input("stock", say):
        layout = _layout(query, query.inventory_columns, query.inventory_sheet)
        if (ledger := open_ledger(ctx, "stock", layout)) is None:
            if is_asked and not speaks_of(ctx.goal, "sales"):
                raise Fail(say("file_missing", kind="inventory", names=say.names(ctx.file_names)))
            return without_stock(say("no_stock_file"))
        question, reading = _question(ledger, query, ctx)
        if reading.is_on_stock or (is_asked and question.periods):
            reading.unread += _beyond_stock(ledger, question)
        question = question.model_copy(update={"measures": [], "periods": []})
        if reading.unread and not (is_asked or reading.is_on_stock):
            # Stock only goes beside the sales, whose file may well know these words.
            why = say("not_in_stock", source=ledger.source, names=say.names(reading.unread))
            return without_stock(say("no_stock", why=why))
        answer = partial(stock_answer, fields=query.fields, today=ctx.today)
        try:
            return _answered(ledger, question, reading, answer, ctx, as_read)
        except (Ask, Fail) as refusal:
            if isinstance(refusal.__cause__, Mismatch) and _sales_cover(query, ctx):
                return without_stock(say("no_stock", why=refusal.__cause__))
            raise


def _beyond_stock(ledger: Ledger, question: Question) -> list[str]:
    """What a question asks that closing stock, and the weeks that follow from it, do not tell."""
    told = ("stock", "amount", "quantity", ledger.roles.taken.get("value"))
    grains = [g for g in GRAINS if g in question.group_by and (g != "week" or question.order)]
    measures = [measure.column for measure in question.measures if measure.column not in told]
    return [*map(ledger.say.range, question.periods), *map(ledger.say.unit, grains), *measures]


def _sales_as_read(query: SalesQuery, ctx: Context) -> SalesData:
    return _sales(query, ctx, as_read=True)


def _stock_as_read(query: InventoryQuery, ctx: Context) -> InventoryData:
    return _stock(query, ctx, as_read=True)


@worker.skill(
    examples=EXAMPLES["query_sales"],
    names=_claiming("stock", "review"),
    validator=_check,
    fallback=_sales_as_read,
)
def query_sales(query: SalesQuery, ctx: Context) -> SalesData:
    """Answers a question on the sales by itself: totals, counts and averages, filtered, grouped,
    ranked, or compared between periods.
    """
    return _sales(query, ctx)


@worker.skill(
    examples=EXAMPLES["query_inventory"],
    names=_claiming("sell", "review"),
    validator=_check,
    fallback=_stock_as_read,
)
def query_inventory(query: InventoryQuery, ctx: Context) -> InventoryData:
    """Gets the stock on hand at the end of a period, from the user's inventory file."""
    return _stock(query, ctx)


@worker.skill(examples=EXAMPLES["describe_sales"])
def describe_sales(file: SalesFile, ctx: Context) -> TableProfile:
    """Lists the columns of the sales file, with their values. A query does not need it first."""
    with naming_the_input("sales", say := Wording(ctx.language)):
        ledger = _open_sales(file, ctx)
        days = ledger.days if "date" in ledger.roles.taken else []
        return TableProfile(
            rows=len(ledger.scan.lines),
            period=ledger.span(days) if days else None,
            columns=profile(ledger, _SHOWN_VALUES),
            notices=[] if ctx.file_names else [say("sample_used")],
            remarks=ledger.remarks,
        )


def _words_as_read(query: UnseenQuery, ctx: Context) -> SalesAnswer:
    return SalesAnswer(**dict(_sales_as_read(query.seen(), ctx)))


@worker.skill(names=_claiming("stock", "review"), fallback=_words_as_read)
def query_by_names(query: UnseenQuery, ctx: Context) -> SalesAnswer:
    """With no model, takes a request that is only in the data's own words, as "Tea in May" is."""
    if ctx.model is not None or not ctx.read_by_code:
        raise Decline("a model has read the request")
    with naming_the_input("sales", Wording(ctx.language)):
        ledger = _open_sales(query, ctx)
        reading = read_conversation([*ctx.earlier_goals, ctx.goal], ledger, ctx.today)
    if reading.is_on_stock or not reading.names_the_data:
        raise Decline("the request names nothing in the sales")
    return SalesAnswer(**dict(_sales(query.seen(), ctx)))


def _layout(options: Options, headers: Mapping[str, str], sheet: str | None) -> Layout:
    return Layout(headers, sheet, options.day_first, _DECIMALS.get(options.decimal_mark))


def _open_sales(file: SalesFile, ctx: Context) -> Ledger:
    ledger = open_ledger(ctx, "sales", _layout(file, file.sales_columns, file.sales_sheet))
    if ledger is None:
        say = Wording(ctx.language)
        raise Fail(say("file_missing", kind="sales", names=say.names(ctx.file_names)))
    return ledger


def _question(ledger: Ledger, query: Selection, ctx: Context) -> tuple[Question, Reading]:
    """The query as it was given. If no model read the request, its words fill the rest."""
    given = {
        name: getattr(query, name) for name in query.model_fields_set & {*Question.model_fields}
    }
    if ctx.answers and given.get("period"):
        given["periods"] = []
    if not ctx.read_by_code:
        return Question(**given), Reading()
    reading = read_conversation([*ctx.earlier_goals, ctx.goal], ledger, ctx.today)
    read = reading.question()
    place = ledger.roles.taken.get("region")
    elsewhere = [each for each in read.filters if each.column != place]
    # What the mesh remembers from an earlier turn yields to the words.
    if ctx.earlier_goals and not ctx.answers:
        names_a_place = read.filters != elsewhere or "everywhere" in reading.cues
        said = dict(read) | {
            "period": reading.periods or reading.lifts_period,
            "region": names_a_place,
        }
        given = {k: v for k, v in given.items() if k in _given[ctx] or not said.get(k)}
    if given.get("region"):
        read.filters = elsewhere
    if given.get("period"):
        read.periods = []
    return read.model_copy(update=given), reading


def _answered(
    ledger: Ledger,
    question: Question,
    reading: Reading,
    answer: Callable[[Ledger, Question], Data],
    ctx: Context,
    as_read: bool,
) -> Data:
    """Code runs the query if it fits the file. If not, a model mends it, or the user is told.

    With `as_read`, which is the skills' fallback, it runs however little of the request was read.
    """
    say, has_model = ledger.say, ctx.model is not None and not as_read
    words = say.names([f"“{each}”" for each in dict.fromkeys(reading.unread)], 8)
    doubt = words and say("needs_model", words=words)
    if has_model and ledger.roles.is_guess:
        doubt = doubt or f"whether the {FIGURE[ledger.subject]} is the right column."

    def mended(problem: str) -> Data:
        try:
            return answer(*fit(ledger, question, problem, ctx))
        except Mismatch as mismatch:
            raise Invalid(str(mismatch)) from None

    if has_model and doubt:
        data = mended(doubt)
    else:
        try:
            data = answer(ledger, question)
        except Mismatch as mismatch:
            if not has_model:
                raise mismatch.refusal from mismatch
            data = mended(str(mismatch))
        if words and not as_read:
            raise ModelUnavailable(doubt, reason="NOT_COVERED")
        data.unread = say("unread", words=words) if words else None
        data.notices = [*data.notices, *_from_earlier(ledger, question, reading)]
    if not ctx.file_names:
        data.notices, data.columns = [*data.notices, say("sample_used")], None
    return data


def _from_earlier(ledger: Ledger, question: Question, reading: Reading) -> list[str]:
    """Notices of what the answer owes to earlier turns."""
    say, periods = ledger.say, [question.period, *question.periods]
    kept = [say.range(period) for period in reading.kept_periods if period in periods]
    kept += [
        say(f"op {each.op}", column=each.column, names=say.names(list(map(str, each.values))))
        for each in reading.kept_filters
        if each in question.filters
    ]
    notices = [say("kept", scope=say("semicolon").join(kept))] if kept else []
    if words := say.names([f"“{each}”" for each in dict.fromkeys(reading.left_unread)], 8):
        notices.append(say("left_unread", words=words))
    return notices


def _sales_cover(query: InventoryQuery, ctx: Context) -> bool:
    """Whether the sales have what the stock lacks: then the run can go on without stock."""
    try:
        ledger = open_ledger(ctx, "sales", _layout(query, {}, None))
        return bool(ledger and settle_scope(ledger, _question(ledger, query, ctx)[0], ctx.today))
    except Mismatch:
        return False
    except Fail:
        return True  # Only the sales task knows that file's layout, so it is the one to judge.
