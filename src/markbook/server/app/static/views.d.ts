// What views.py sends.

type Status = "teacher" | "auto" | "review";
type Counts = Record<Status, number>;
type Seen = Record<string, number>;
type MathTree = [string, Record<string, string>, ...(MathTree | string)[]];

interface RichText {
  pieces: { text: string; math?: MathTree; highlight?: string }[];
  is_code: boolean;
}

interface Suggestion {
  mark: number | null;
  confidence: number;
  reason: string;
  comment: string | null;
  judge_feedback: string | null;
}

interface Group {
  id: number;
  text: string;
  rich: RichText;
  has_attachment: boolean;
  maximum: number;
  size: number;
  status: Status;
  score: number | null;
  sampled: boolean | null;
  is_check: boolean;
  suggestion: Suggestion | null;
}

interface Card extends Group {
  seen: Seen;
  comment: string | null;
  comments: string[];
  instead: number | null;
  criteria: number[] | null;
  highest: number;
  other_marks: [string, number][];
  given_by: string | null;
  is_apart: boolean;
  is_exported: boolean;
  members: { id: number; text: string; name: string | null }[];
}

interface BatchRow extends Group {
  seen: Seen;
  mark: number;
  name: string | null;
}

interface Batch {
  mark: number;
  comments: string[];
  rows: BatchRow[];
}

interface Criterion {
  number: number;
  text: string;
  rich: RichText;
  value: number;
  comment: string;
}

/** What scheme_routes.py makes of a scheme. */
interface SchemeReading {
  text: string;
  maximum: number;
  total: number | null;
  criteria: Criterion[];
  lines: { text: string; role: string; meaning: string }[];
  notes: string[];
}

interface Question extends Counts {
  id: number;
  version: number;
  label: string;
  text: string;
  rich: RichText;
  references: string[];
  rich_references: RichText[];
  scheme: string;
  criteria: Criterion[];
  guidance: string;
  wants_code: boolean;
  maximum: number;
  is_maximum_guessed: boolean;
  step: number | null;
  buttons_step: number;
}

interface Meter extends Counts {
  error: number | null;
  kind: "bound" | "estimate" | "none";
  trust: "bound" | "estimate" | "none";
  max_error: number;
  tested_on: number | null;
  more_marks: number | null;
  is_up_to_date: boolean;
  is_learning: boolean;
  is_counting: boolean;
  is_resuming: boolean;
  can_stop: boolean;
  unread: number;
  trouble: string | null;
  warnings: string[];
  judge: { url: string; notice: string; left: number } | null;
  starts_from: number;
  spot_check: { checked: number; wrong: number; failed: boolean; left: number; size: number };
}

interface ClassSummary {
  answers: number;
  criteria: { number: number; text: string; met: number; share: number }[];
  wrong_ideas: { idea: string; count: number; quotation: string }[];
}

/** A book with no answers has nothing from `question` on. */
interface BookScreen {
  book: string;
  undo: number | null;
  notes: string[];
  questions: (Counts & { id: number; label: string; text: string; contradicted: number })[];
  meter: Meter;
  question: Question;
  is_opened: boolean;
  in_batches: boolean;
  is_checking: boolean;
  is_marking_again: boolean;
  stage: "marking" | "enough" | "done";
  next_question: number | null;
  card: Card | null;
  batch: Batch | null;
  listed: Group[];
  has_more: boolean;
  unlike: Group[][];
  class: ClassSummary | null;
  moved: (Group & { before: number })[];
  contradicted: (Group & { seen: Seen; instead: number })[];
}

interface Doubt {
  text: string;
  size: number;
  score: number;
  suggested: number;
}
