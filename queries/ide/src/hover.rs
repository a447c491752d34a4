//! What to say about the name under the cursor.

use ir::{Effects, Fact, Method, Referent, StmtInference};
use text_size::TextRange;
use types::{GlobalRef, Ty, Value};
use world::BindingKind;

use crate::analysis::{FileCode, distinct, distinct_types};
use crate::names::{Name, Target, name_at};
use crate::reach::callees;
use crate::{Analysis, NameKind, Position};

/// How many methods, specializations or docstrings are listed.
const MAX_LISTED: usize = 5;

#[derive(Debug, Default)]
pub struct Hover {
    pub range: TextRange,
    /// Lines of Julia.
    pub code: Vec<String>,
    /// Markdown.
    pub docstrings: Vec<String>,
}

impl Analysis<'_> {
    pub fn hover(self, position: Position) -> Option<Hover> {
        self.seen_from(position).describe(position)
    }

    fn describe(self, position: Position) -> Option<Hover> {
        let code = self.code(position.file)?;
        let name = name_at(&code.tree, position.offset)?;
        let target = self.resolve(&code, &name);
        let calls = name.call.map_or_else(Vec::new, |call| self.calls_at(&code, call.span.range));
        let mut methods =
            distinct(calls.iter().flat_map(|call| callees(&call.info)).map(|callee| callee.instance.method));
        let mut lines = self.describe_calls(&calls);
        if lines.is_empty() {
            (methods, lines) = self.describe_definition(&code, &name);
        }
        if lines.is_empty() {
            lines = match target {
                Some(Target::Global(global)) => self.describe_global(global),
                _ => self.describe_value(&code, &name, target),
            };
        }
        let mut docstrings =
            if let Some(Target::Global(global)) = target { self.docstrings(global, &methods) } else { Vec::new() };
        docstrings.truncate(MAX_LISTED);
        (!lines.is_empty()).then_some(Hover { range: name.range, code: lines, docstrings })
    }

    fn describe_calls(self, calls: &[&StmtInference]) -> Vec<String> {
        let described = calls.iter().flat_map(|call| {
            let callees = callees(&call.info);
            let is_only = callees.len() == 1;
            callees.into_iter().map(move |callee| {
                let (result, effects) =
                    if is_only { (call.result, call.effects) } else { (callee.result, callee.effects) };
                self.describe_instance(callee.instance, result, effects)
            })
        });
        let mut lines = listed(distinct(described));
        let losses = calls.iter().filter_map(|call| self.imprecision(&call.info)).map(|reason| format!("# {reason}"));
        if !lines.is_empty() {
            lines.extend(distinct(losses));
        }
        lines
    }

    fn describe_instance(self, instance: ir::Instance, result: Fact, effects: Effects) -> String {
        let place = self.method_location(instance.method).map(|place| self.short_place(place)).unwrap_or_default();
        let (label, result) =
            (self.label(instance.method, instance.signature).text, self.show(lattice::widenconst(result)));
        format!("{label} -> {result}\n# {place}  effects {effects}")
    }

    /// On the name in a method's signature: its specializations.
    fn describe_definition(self, code: &FileCode, name: &Name) -> (Vec<Method>, Vec<String>) {
        let Some(definition) = self.definition_named_at(code, name.range) else { return Default::default() };
        let units: Vec<_> = self.units_of(code, definition.span.range).collect();
        let frames = units.iter().flat_map(|unit| self.frames(unit));
        let lines = frames.map(|frame| {
            self.describe_instance(frame.specialization.instance, frame.summary.result, frame.summary.effects)
        });
        (units.iter().filter_map(|unit| unit.method()).collect(), listed(lines.collect()))
    }

    fn describe_value(self, code: &FileCode, name: &Name, target: Option<Target>) -> Vec<String> {
        let mut types = match target {
            Some(Target::Local(_)) => distinct_types(&self.facts_of_name(code, name.range)),
            _ => self.type_of(code, name.expression).into_iter().collect(),
        };
        if let (true, Some(Target::Field(owner, field))) = (types.is_empty(), target) {
            let body = owner.wrapper().unwrap_unionall();
            types.extend(body.field_index(field).and_then(|index| body.field_types().get(index)));
        }
        let mut lines = listed(types.iter().map(|&ty| format!("{}::{}", name.symbol, self.show(ty))).collect());
        if let (true, Some(Target::Local(declaration))) = (lines.is_empty(), target) {
            lines = self.describe_static_parameter(code, name, declaration);
        }
        let is_boxed = |referent| matches!(referent, Referent::Local { is_boxed_by_julia: true, .. });
        if code.occurrences_at(name.range).any(|(_, occurrence)| is_boxed(occurrence.referent)) {
            lines.push("# Julia keeps this captured variable in a Core.Box".into());
        }
        lines
    }

    /// Its value in each specialization, or its bounds where it is not known.
    fn describe_static_parameter(self, code: &FileCode, name: &Name, declaration: TextRange) -> Vec<String> {
        let values = code.occurrences_at(declaration).filter_map(|(unit, _)| {
            let is_named = |variable: Ty| variable.as_var().is_some_and(|variable| variable.name == name.symbol);
            let index = unit.method()?.signature.unionall_vars().position(is_named)?;
            Some(
                self.frames(unit)
                    .iter()
                    .filter_map(move |frame| frame.specialization.instance.static_params.get(index)),
            )
        });
        let line = |&value: &Ty| {
            if value.is_var() { self.show(value) } else { format!("{} = {}", name.symbol, self.show(value)) }
        };
        listed(distinct(values.flatten().map(line)))
    }

    pub(crate) fn describe_global(self, global: GlobalRef) -> Vec<String> {
        let name = global.name;
        let value = match self.binding(global).kind {
            BindingKind::Constant(value) => value,
            BindingKind::Variable(ty) => return vec![format!("global {name}::{}", self.show(ty))],
            _ => return Vec::new(),
        };
        match (self.kind_of_global(global), value.value()) {
            (NameKind::Function | NameKind::Macro, _) => {
                let methods = self.methods_of_global(global);
                let mut lines =
                    listed(methods.iter().map(|&method| self.label(method, method.signature).text).collect());
                if lines.is_empty() {
                    lines.push(format!("function {name} end"));
                }
                lines
            }
            (_, Value::Module(module)) => vec![format!("module {module}")],
            (_, Value::Type(ty)) if ty.head().is_some_and(|own| own.name() == name) => self.describe_type(*ty),
            (_, Value::Type(ty)) => vec![format!("const {name} = {}", self.show(*ty))],
            (_, plain @ (Value::Bits(..) | Value::Symbol(_))) => {
                vec![format!("const {name}::{} = {plain}", self.show(value.ty()))]
            }
            _ => vec![format!("const {name}::{}", self.show(value.ty()))],
        }
    }

    fn describe_type(self, ty: Ty) -> Vec<String> {
        let body = ty.unwrap_unionall();
        let keyword = match () {
            _ if body.is_abstract() => "abstract type",
            _ if body.is_primitive() => "primitive type",
            _ if body.is_mutable() => "mutable struct",
            _ => "struct",
        };
        let supertype = Some(body.supertype()).filter(|&supertype| supertype != Ty::ANY);
        let supertype = supertype.map(|supertype| format!(" <: {}", self.show_in_scope(supertype))).unwrap_or_default();
        let fields = body.field_names().iter().zip(body.field_types());
        let fields = fields.map(|(name, &ty)| format!("    {name}::{}", self.show_in_scope(ty)));
        [format!("{keyword} {}{supertype}", self.show(body))].into_iter().chain(fields).chain(["end".into()]).collect()
    }
}

fn listed(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MAX_LISTED {
        let more = lines.len() - MAX_LISTED;
        lines.truncate(MAX_LISTED);
        lines.push(format!("# and {more} more"));
    }
    lines
}
