// The data that the C files in the folder above write, and the types that the modules share.

declare const Chart: typeof import("chart.js").Chart;

interface Factor { feature: string; power: number; log: number; min?: string; base?: number }
interface Term { coefficient: number; interval?: [number, number]; factors: Factor[] }
interface Formula { formula: string; intercept: number; intercept_interval?: [number, number]; terms: Term[] }
type Level = "p01" | "p05" | "p25" | "p75" | "p95" | "p99";
interface Spread { kind: "absolute" | "relative"; width: number; quantiles: Record<Level, number> }
interface Tie { rival: Formula; feature: string; settled_at?: number }
interface Component extends Formula { probability: number; spread: Spread; ties: Tie[] }
interface Condition {
    feature: string;
    op: "<=" | ">" | "==" | "!=" | "in" | "missing" | "present";
    value?: number | string | (number | string)[];
}
interface Seen { feature: string; min?: number; max?: number; labels?: string[] }
interface Case { when: Condition[]; components: Component[]; share?: number; seen: Seen[] }
interface Growth extends Factor { low?: number; high?: number; is_settled: boolean; text: string }
interface LawKey { function: string; metric: string }

/** As `infer --json` prints it, with four more keys at the end. */
interface Law extends LawKey {
    unit: string;
    location?: string;
    cases: Case[];
    calls: number;
    stored_calls: number;
    heldout_error?: number;
    explained?: number;
    drift?: number;
    seen: Seen[];
    lookalikes: { feature: string; rival: string; identical: boolean }[];
    notes: string[];
    growth: Growth[];
    is_noisy: boolean;
    may_be_negative: boolean;
    total?: number;
    main_feature?: string;
}

type Status = "broken" | "untested" | "improved" | "holds";
interface Reason {
    effect: "worse" | "better" | "doubtful" | "note";
    /** -1 for the whole contract. */
    old_case: number;
    message: string;
    examples: string[];
}
interface Verdict extends LawKey {
    kind: string;
    title: string;
    status: Status;
    /** The verdict on the whole run stands for it. */
    is_covered: boolean;
    /** The change that it found, if any, as new over old and in words. */
    ratio?: number;
    words?: string;
    reasons: Reason[];
}
interface Excess { expected: number; value: number; error?: number }
interface Excerpt { file: string; first: number; lines: string[]; marked: number[]; is_newer: boolean }
/** The verdict on a whole run. It has an excess if the input was the same. */
interface Job extends Verdict {
    excess?: Excess;
    expectation?: string;
    machine_ratio?: number;
    cause?: Path;
    excerpts: Excerpt[];
}
interface ChangePart { old_case: number; new_case: number; ratio?: number; words: string }
interface Change extends LawKey { parts: ChangePart[]; crossings: string[] }
interface ExcessRow { function: string; own: Excess; old_calls?: number; calls?: number }
interface MetricChange {
    metric: string;
    unit: string;
    /** Both versions are of a whole program. Otherwise an excess takes in the callees. */
    is_whole: boolean;
    excesses: ExcessRow[];
    untested: { function: string; share: number }[];
}
interface Baseline {
    name: string;
    is_law_file: boolean;
    is_same_file: boolean;
    recording?: Recording;
    summary: string;
    tolerance: number;
    laws: Law[];
    jobs: Job[];
    verdicts: Verdict[];
    changes: Change[];
    metrics: MetricChange[];
}

interface Finding {
    function: string;
    location?: string;
    /** Of its total in the size of the job, as a number and in words. */
    power?: number;
    growth?: string;
    headline: string;
    sentences: string[];
    /** The function whose calls tell most of it. */
    subject: string;
    evidence: "calls" | "runs" | "law";
    /** The subject's calls in one run, and the levels of their trend if they have one. */
    course: { calls: [index: number, ns: number][]; count: number; levels: (number | null)[] };
    excerpts?: Excerpt[];
}
/** It has a list of runs for each of the sweep's sizes, and may go with one of those. */
interface Series { function: string; size?: string; runs: [size: number, ns: number][][] }
interface Findings { list: Finding[]; ending: string; sweep?: { sizes: string[]; series: Series[] } }

interface FunctionInfo {
    name: string;
    short_name?: string;
    location?: string;
    calls: number;
    calls_is_lower_bound: boolean;
    /** They are unreadable if the recorder looked for some, and found none. */
    inputs: "recorded" | "unreadable" | "unrecorded";
    is_new: boolean;
}
interface Recording {
    name: string;
    runs: number;
    command?: string;
    /** As it was run, with a sweep's values in place. */
    longest_command?: string;
    started?: string;
    notes: string[];
    skipped: { name: string; reason: string }[];
}
interface Arc { caller: string; callee: string; calls: number; ns: number; line?: string }
interface Stacks {
    source: "probes" | "samples";
    samples: number;
    frames: [callerId: number, name: string, ns: number][];
}
interface Graph { functions: { name: string; self_ns: number; total_ns: number }[]; arcs: Arc[]; stacks: Stacks[] }
/** What `explain` found for the function of the first step. */
interface Path {
    is_change: boolean;
    steps: { function: string; location?: string; words: string }[];
    conclusion: string;
    notes: string[];
}
interface ReportData {
    release: string;
    /** Its wall time, and all that is called ns, is then a count of instructions. */
    is_simulated: boolean;
    /** The name of that metric, if the report has it. */
    wall_time?: string;
    inputs: string[];
    recordings: Recording[];
    functions: FunctionInfo[];
    laws: Law[];
    baseline?: Baseline;
    findings?: Findings;
    graph?: Graph;
    paths: Path[];
}

/** A constant feature has one value. Those of a label feature index its labels. */
interface Column { name: string; values: (number | null)[]; labels?: string[] }
interface Sample {
    stored: number;
    features_left_out: number;
    places: number[];
    costs: number[];
    weights: number[];
    features: Column[];
}

/** All that the report holds on one metric of one function. */
interface Entry extends LawKey {
    info?: FunctionInfo;
    law?: Law;
    /** Of the law, and so of its samples. */
    index?: number;
    old?: Law;
    change?: Change;
    path?: Path;
    /** Worst first. */
    verdicts: Verdict[];
}

/** A missing value is undefined. */
type Value = number | string | undefined;
/** The features of one call, real or made up. */
type Row = (feature: string) => Value;

/** One component of one case, with its marks in plots. */
interface Mode { branch: Case; component: Component; tag: string; style: number }
interface Call {
    row: Row;
    place: number;
    cost: number;
    weight: number;
    /** The nearest one, and its median. Undefined and NaN if the law does not cover the call. */
    mode?: Mode;
    median: number;
}
/** A law with the calls behind it. */
interface Fit { law: Law; modes: Mode[]; sample: Sample; calls: Call[] }

/** What calls are plotted against. */
interface Axis {
    name: string;
    /** NaN where a call has no place. */
    at(call: Call): number;
    feature?: string;
    labels?: string[];
    unit: string;
}
interface Scale {
    title: string;
    min: number;
    max: number;
    log: boolean;
    text(value: number): string;
    labels?: string[];
}
/** A point that is no call may have @lines for its tooltip. */
interface Point { x: number; y: number; call?: Call; lines?: string[] }
type Dataset = import("chart.js").ChartDataset<"line", Point[]>;
type Plot = import("chart.js").Chart<"line", Point[]>;

/** What the reader has chosen to see of a law. */
interface Choices {
    axis: Axis;
    /** Undefined for all. */
    branch?: Case;
    logX: boolean;
    logY: boolean;
    /** Scale each call to fixed values of the law's other features. */
    hold: boolean;
    /** The inputs in the what-if box, once the reader has typed there. */
    whatIf?: Row;
}

type Child = Node | string | false | undefined | Child[];
