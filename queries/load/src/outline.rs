//! A file as its top-level statements, with the bodies of modules opened up.
//!
//! After an edit only the statements around it are parsed again. The others keep their place and lose their
//! tree, whose spans may be off; it is parsed anew if it is ever needed.

use std::ops::Range;

use syntax::{Ast, Head, Kind, SyntaxError};
use text_size::{TextRange, TextSize};
use types::Symbol;

use crate::files::count_lines;

pub(crate) struct Outline {
    pub nodes: Vec<Node>,
    pub errors: Vec<SyntaxError>,
}

pub(crate) struct Node {
    pub range: TextRange,
    pub line: u32,
    pub kind: NodeKind,
}

pub(crate) enum NodeKind {
    Statement(Option<Ast>),
    /// `header` runs from the keyword to the end of the name.
    Module {
        name: Symbol,
        is_bare: bool,
        header: TextRange,
        nodes: Vec<Node>,
    },
}

impl Outline {
    pub fn new(file: Symbol, text: &str, previous: Option<(&str, &Self)>) -> Self {
        let patched = previous.and_then(|(old_text, old)| Damage::between(old_text, text).patch(old, file, text));
        patched.unwrap_or_else(|| {
            let (ast, errors) = syntax::parse_file(text, file);
            Self { nodes: nodes_of(ast.args(), text, &mut (0, 1)), errors }
        })
    }

    /// The names of the modules whose bodies hold `offset`, outermost first.
    pub fn modules_around(&self, offset: TextSize) -> Vec<Symbol> {
        let (mut names, mut level) = (Vec::new(), &self.nodes);
        while let Some(Node { kind: NodeKind::Module { name, nodes, .. }, .. }) =
            level.iter().find(|node| node.range.contains(offset) && node.own_range().end() < offset)
        {
            names.push(*name);
            level = nodes;
        }
        names
    }
}

impl Node {
    /// What the node's evaluation depends on. For a module that leaves out its body.
    pub fn own_range(&self) -> TextRange {
        match self.kind {
            NodeKind::Statement(_) => self.range,
            NodeKind::Module { header, .. } => header,
        }
    }

    /// The tree of a statement, with spans and lines for the present text.
    pub fn tree(&self, file: Symbol, text: &str) -> Ast {
        if let NodeKind::Statement(Some(ast)) = &self.kind {
            return ast.clone();
        }
        let (ast, _) = syntax::parse_range(text, self.range, self.line, file);
        let statement = ast.args().iter().find(|statement| !statement.is_line()).cloned();
        statement.unwrap_or(ast)
    }

    fn moved(&self, bytes: i64, lines: i64) -> Self {
        let kind = match &self.kind {
            NodeKind::Statement(_) => NodeKind::Statement(None),
            &NodeKind::Module { name, is_bare, header, ref nodes } => {
                let nodes = nodes.iter().map(|node| node.moved(bytes, lines)).collect();
                NodeKind::Module { name, is_bare, header: moved_range(header, bytes), nodes }
            }
        };
        Self { range: moved_range(self.range, bytes), line: (i64::from(self.line) + lines) as u32, kind }
    }
}

fn moved_offset(offset: TextSize, bytes: i64) -> TextSize {
    TextSize::new((i64::from(u32::from(offset)) + bytes) as u32)
}

fn moved_range(range: TextRange, bytes: i64) -> TextRange {
    TextRange::at(moved_offset(range.start(), bytes), range.len())
}

/// `cursor` is an offset at or before the first statement, and its line.
fn nodes_of(statements: &[Ast], text: &str, cursor: &mut (usize, u32)) -> Vec<Node> {
    let node = |ast: &Ast| {
        let range = ast.span.range;
        let start = usize::from(range.start()).max(cursor.0);
        *cursor = (start, cursor.1 + count_lines(&text.as_bytes()[cursor.0..start]));
        let line = cursor.1;
        let kind = module_of(ast, text, cursor).unwrap_or_else(|| NodeKind::Statement(Some(ast.clone())));
        Node { range, line, kind }
    };
    statements.iter().filter(|ast| !ast.is_line()).map(node).collect()
}

fn module_of(ast: &Ast, text: &str, cursor: &mut (usize, u32)) -> Option<NodeKind> {
    match ast.parts()? {
        (Head::MacroCall, [Ast { kind: Kind::GlobalRef(_), .. }, _, _, documented]) => {
            module_of(documented, text, cursor)
        }
        (Head::Module, [uses_base, name, body]) => Some(NodeKind::Module {
            name: name.as_symbol()?,
            is_bare: matches!(uses_base.kind, Kind::Bool(false)),
            header: TextRange::empty(ast.span.range.start()).cover(name.span.range),
            nodes: nodes_of(body.args(), text, cursor),
        }),
        _ => None,
    }
}

/// The one stretch in which two texts differ.
struct Damage {
    /// In the old text.
    old: Range<usize>,
    bytes: i64,
    lines: i64,
}

impl Damage {
    fn between(old: &str, new: &str) -> Self {
        let (old, new) = (old.as_bytes(), new.as_bytes());
        let prefix = common_length(old.chunks(256).zip(new.chunks(256)), |a, b| {
            a.iter().zip(b).take_while(|(a, b)| a == b).count()
        });
        let suffix = common_length(old[prefix..].rchunks(256).zip(new[prefix..].rchunks(256)), |a, b| {
            a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
        });
        let lines = |text: &[u8]| i64::from(count_lines(&text[prefix..text.len() - suffix]));
        Self {
            old: prefix..old.len() - suffix,
            bytes: new.len() as i64 - old.len() as i64,
            lines: lines(new) - lines(old),
        }
    }

    fn patch(&self, old: &Outline, file: Symbol, text: &str) -> Option<Outline> {
        // Recovery from an error may look far ahead, so only a full parse is sure to repeat it.
        if !old.errors.is_empty() {
            return None;
        }
        Some(Outline { nodes: self.patch_nodes(&old.nodes, true, file, text)?, errors: Vec::new() })
    }

    fn patch_nodes(&self, old: &[Node], is_whole_file: bool, file: Symbol, text: &str) -> Option<Vec<Node>> {
        let first = old.partition_point(|node| usize::from(node.range.end()) < self.old.start);
        let end = old.partition_point(|node| usize::from(node.range.start()) <= self.old.end);
        let (replaced, fresh) = match old.get(first..end)?.first().and_then(|node| self.patch_module(node, file, text))
        {
            Some(module) if end == first + 1 => (first..end, vec![module]),
            _ => self.parse_around(old, first..end, is_whole_file, file, text)?,
        };
        let after = old[replaced.end..].iter().map(|node| node.moved(self.bytes, self.lines));
        Some(old[..replaced.start].iter().map(|node| node.moved(0, 0)).chain(fresh).chain(after).collect())
    }

    fn patch_module(&self, node: &Node, file: Symbol, text: &str) -> Option<Node> {
        let &NodeKind::Module { name, is_bare, header, ref nodes } = &node.kind else { return None };
        let kind = NodeKind::Module { name, is_bare, header, nodes: self.patch_nodes(nodes, false, file, text)? };
        let range = TextRange::new(node.range.start(), moved_offset(node.range.end(), self.bytes));
        Some(Node { range, line: node.line, kind })
    }

    /// Parses the damaged statements with an intact neighbour on each side. An edit can join a statement to its
    /// neighbour, as a docstring or a trailing operator does; if the last one still stands alone, it ended there.
    fn parse_around(
        &self,
        old: &[Node],
        damaged: Range<usize>,
        is_whole_file: bool,
        file: Symbol,
        text: &str,
    ) -> Option<(Range<usize>, Vec<Node>)> {
        let (before, after) = (damaged.start.checked_sub(1).map(|index| &old[index]), old.get(damaged.end));
        // Without a neighbour, the damage must lie well inside the outermost statement of a module's body.
        let inside = |node: &&Node| {
            usize::from(node.range.start()) < self.old.start && self.old.end < usize::from(node.range.end())
        };
        let (start, line) = match before.or(old.first().filter(inside)) {
            Some(node) => (node.range.start(), node.line),
            None => is_whole_file.then_some((TextSize::new(0), 1))?,
        };
        let last = after.or(old.last().filter(inside));
        let end = match last {
            Some(node) => moved_offset(node.range.end(), self.bytes),
            None => is_whole_file.then_some(TextSize::of(text))?,
        };
        let (ast, errors) = syntax::parse_range(text, TextRange::new(start, end), line, file);
        let fresh = nodes_of(ast.args(), text, &mut (start.into(), line));
        let fresh_last = fresh.last().map(|node| node.range);
        let ends_alike = match (after, last) {
            (Some(after), _) => fresh_last == Some(moved_range(after.range, self.bytes)),
            (None, Some(_)) => fresh_last.is_some_and(|range| range.end() == end),
            (None, None) => true,
        };
        let replaced = damaged.start - usize::from(before.is_some())..damaged.end + usize::from(after.is_some());
        (errors.is_empty() && ends_alike).then_some((replaced, fresh))
    }
}

/// Compares whole chunks first, which is many times faster than comparing bytes.
fn common_length<'a>(
    chunks: impl Iterator<Item = (&'a [u8], &'a [u8])>,
    within: impl Fn(&[u8], &[u8]) -> usize,
) -> usize {
    let mut length = 0;
    for (a, b) in chunks {
        if a != b {
            return length + within(a, b);
        }
        length += a.len();
    }
    length
}
