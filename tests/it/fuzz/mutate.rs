//! Real Julia source, and ways to damage it as text and as a tree.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use julienne::image::Image;
use julienne::syntax::{self, Ast, Head, KEYWORDS, Span};
use julienne::types::{GlobalRef, Module, Symbol, sym};

/// Consecutive cases draw on the same files, which are read once for all of them.
const CASES_PER_DRAW: u64 = 500;
const MAX_STATEMENT_BYTES: usize = 3000;

const PIECES: &[&str] = &[
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ",",
    ";",
    ";;",
    "\n",
    "\r\n",
    "\r",
    " ",
    "\t",
    "\"",
    "\"\"\"",
    "`",
    "```",
    "'",
    "\\",
    "$",
    "$(",
    "@",
    "@.",
    "#",
    "#=",
    "=#",
    ".",
    "..",
    "...",
    ":",
    "::",
    "?",
    "=",
    ".=",
    "+=",
    "->",
    "-->",
    "<:",
    ">:",
    "&&",
    "||",
    ".&&",
    "&",
    "-",
    "!",
    "^",
    "√",
    "∈",
    "′",
    "₁",
    "\u{301}",
    "\u{feff}",
    "\u{202e}",
    "\u{a0}",
    "\u{2212}",
    "😀",
    "\0",
    "0x",
    "0b2",
    "1e",
    "1.",
    "0x1p",
    "1_",
    "1f0",
    "99999999999999999999999999999999999999999",
    "\\u",
    "\\x",
    "\\U1",
    "\\777",
    "var\"",
    "r\"",
    " where ",
    " in ",
    " isa ",
    " outer ",
    " as ",
    "mutable ",
    "abstract type ",
    "primitive type ",
    "public ",
    "_",
    "new",
    "ccall",
    "nothing",
    "Union{}",
    "Vararg",
    "Tuple",
    "Type",
    "typeof",
];

/// Heads that only macros produce. The others come from the corpus.
const MACRO_HEADS: &str = "escape hygienic-scope inert copyast meta inbounds boundscheck inline noinline purity \
    loopinfo aliasscope popaliasscope gc_preserve gc_preserve_begin gc_preserve_end isdefined islocal isglobal locals \
    symboliclabel symbolicgoto generated atomic new splatnew foreigncall cfunction opaque_closure tryfinally softscope \
    hardscope thismodule latestworld latestworld-if-toplevel static_parameter the_exception top core lambda \
    scope-block toplevel module error unknown";

/// Top-level statements from the installed Julia and from our own cases.
pub struct Corpus {
    files: [Vec<PathBuf>; 2],
    draw: Option<u64>,
    statements: Vec<String>,
}

impl Corpus {
    pub fn new() -> Self {
        Image::load(&Default::default()).unwrap();
        let ours = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
        let files = [Image::julia_sources(), &ours].map(julienne::load::julia_files);
        Self { files, draw: None, statements: Vec::new() }
    }

    /// The statements that this case may use.
    pub fn statements(&mut self, case: u64) -> &[String] {
        let draw = case / CASES_PER_DRAW;
        if self.draw.replace(draw) != Some(draw) {
            let mut random = Rng::with_seed(draw);
            let corners = include_str!("../../cases/syntax/corners.txt").lines();
            self.statements = random.choose_multiple(corners, 8).iter().map(|line| line.replace('⏎', "\n")).collect();
            for files in &self.files {
                let text = std::fs::read_to_string(pick(&mut random, files)).unwrap();
                collect_statements(&syntax::parse_file(&text, sym!("file")).0, &text, &mut self.statements);
            }
        }
        &self.statements
    }
}

fn collect_statements(block: &Ast, text: &str, statements: &mut Vec<String>) {
    for statement in block.args().iter().filter(|statement| !statement.is_line()) {
        if usize::from(statement.span.range.len()) <= MAX_STATEMENT_BYTES {
            statements.push(text[statement.span.range].to_owned());
        } else {
            collect_statements(statement, text, statements);
        }
    }
}

pub fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

/// One of `texts` after a few edits.
pub fn damaged_text(random: &mut Rng, texts: &[String]) -> String {
    let mut text = pick(random, texts).clone();
    for _ in 0..1 << random.u32(..3) {
        let range = part_of(random, &text);
        let (range, new) = match random.u32(..16) {
            0..3 => (range, String::new()),
            3..6 => (range.start..range.start, pick(random, PIECES).to_string()),
            6..8 => (range, pick(random, PIECES).to_string()),
            8..10 => (range, format!(" {} ", pick(random, KEYWORDS))),
            10..13 => {
                let other = pick(random, texts);
                (range, other[part_of(random, other)].to_owned())
            }
            13 => (range.start..text.len(), String::new()),
            14 => (range, random.char(..'\u{3000}').to_string()),
            // Repetition finds unbounded recursion and quadratic time.
            _ => {
                let count = if random.u32(..200) == 0 { 5000 } else { random.usize(2..6) };
                (range.clone(), text[range].repeat(count))
            }
        };
        text.replace_range(range, &new);
    }
    text
}

fn part_of(random: &mut Rng, text: &str) -> std::ops::Range<usize> {
    let start = text.floor_char_boundary(random.usize(..=text.len()));
    let longest = 1 << random.u32(..7);
    start..text.floor_char_boundary(start + random.usize(..=longest))
}

/// `tree` with one node changed, in ways that a macro could. New parts come from `donor`.
pub fn damaged_tree(random: &mut Rng, tree: &Ast, donor: &Ast) -> Ast {
    let node = any_node(random, tree);
    let (other, mut args) = (any_node(random, donor).clone(), node.args().to_vec());
    let head = match random.bool() {
        true => Head::new(Symbol::new(random.choice(MACRO_HEADS.split(' ').collect::<Vec<_>>()).unwrap())),
        false => any_node(random, donor).head().unwrap_or(Head::Block),
    };
    let at = random.usize(..=args.len());
    let new = match random.u32(..10) {
        0 | 1 => other,
        2 => any_node(random, tree).clone(),
        3 => Ast::expr(head, args, node.span),
        4 => Ast::expr(head, [node.clone(), other].into_iter().take(random.usize(..=2)), node.span),
        5 => node.with_args(args.drain(..at)),
        6 => node.with_args(args.drain(at..)),
        7 => {
            args.insert(at, other);
            node.with_args(args)
        }
        8 => {
            random.shuffle(&mut args);
            node.with_args(args)
        }
        _ => {
            let global = Ast::global_ref(GlobalRef::new(Module::BASE, sym!("sum")), Span::NONE);
            let leaves = [global, Ast::nothing(Span::NONE), Ast::int(-1, Span::NONE), Ast::line(0, None)];
            if random.bool() { pick(random, &leaves).clone() } else { Ast::quote(other) }
        }
    };
    replaced(tree, node, &new)
}

fn any_node<'a>(random: &mut Rng, tree: &'a Ast) -> &'a Ast {
    tree.descendants().nth(random.usize(..tree.descendants().count())).unwrap()
}

fn replaced(tree: &Ast, old: &Ast, new: &Ast) -> Ast {
    match std::ptr::eq(tree, old) {
        true => new.clone(),
        false => tree.with_args(tree.args().iter().map(|arg| replaced(arg, old, new))),
    }
}
