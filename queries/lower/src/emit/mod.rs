//! Turns each function of a resolved tree into statements, converting closures on the way.

mod control;
mod definitions;
mod flow;
mod variables;

use ir::{
    Assumptions, Body, Global, Location, MethodCode, MethodData, MethodOrigin, MethodTable, Occurrence, Op, Operand,
    Slot, SlotFlags, SlotId, SourceMap, StmtFlags, StmtId, ValueSite, stmt_id,
};
use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use text_size::TextRange;
use triomphe::Arc;
use types::{Builtin, Const, GlobalRef, Module, Symbol, Ty, sym};

use crate::resolve::{CaptorId, Resolution, VariableId};
use crate::tree::{Annotation, LambdaId, LambdaKind, NodeId, NodeKind, Temporary, Tree, span_of};
use crate::{Error, ErrorKind, Result, Thunk, deeper};

/// `finally` blocks are emitted twice, so nesting them inside one another multiplies the code.
const MAX_STATEMENTS: usize = 4_000_000;

pub(crate) fn emit(tree: &Tree, mut resolution: Resolution) -> Result<Thunk> {
    let root = tree.root();
    let mut emitted = ArenaMap::default();
    // A function decides which of its variables are boxed before those that capture them are emitted.
    let root_is_captured =
        resolution.variables.values().any(|variable| variable.lambda == root && variable.is_captured);
    for (lambda, _) in tree.lambdas.iter().skip(usize::from(!root_is_captured)) {
        emitted.insert(lambda, settle(tree, &mut resolution, lambda)?);
    }
    // The thunk defines the closures' types, whose fields depend on all those decisions.
    let thunk = settle(tree, &mut resolution, root)?;
    let mut finished = ArenaMap::default();
    // Closures' methods all belong to the thunk; only opaque closures nest, each after its parent.
    for (lambda, definition) in tree.lambdas.iter().skip(1).rev() {
        let Some(result) = emitted.remove(lambda) else { continue };
        let (body, source) = result.assemble(tree, &finished);
        let mut def = definition.def;
        if let LambdaKind::Method(method) = definition.kind
            && let Some((_, closure)) = resolution.closure_of(tree, method)
        {
            def.name = closure.label;
        }
        let code = MethodCode { def, body: definition.body.map(|_| body) };
        finished.insert(lambda, (Arc::new(code), source));
    }
    let assemble = |emitted: Emitted, declarations| {
        let (body, source) = emitted.assemble(tree, &finished);
        Thunk { body, source, forms: Vec::new(), declarations }
    };
    let declarations = Emitter::new(tree, &resolution, root, FxHashSet::default()).declarations();
    Ok(assemble(thunk, declarations.map(|declarations| Arc::new(assemble(declarations, None)))))
}

/// Emits a function on the assumption that no variable needs a box or a reset, and again if some turn out to.
fn settle(tree: &Tree, resolution: &mut Resolution, lambda: LambdaId) -> Result<Emitted> {
    let first = Emitter::new(tree, resolution, lambda, FxHashSet::default()).run()?;
    if first.needs_box.is_empty() && first.unsure.is_empty() {
        return Ok(first);
    }
    first.needs_box.iter().for_each(|&variable| resolution.variables[variable].is_boxed = true);
    Emitter::new(tree, resolution, lambda, first.unsure).run()
}

/// A function whose inner methods are still to be filled in.
struct Emitted {
    body: Body,
    source: SourceMap,
    methods: Vec<LambdaId>,
    opaque_closures: Vec<(StmtId, LambdaId)>,
    needs_box: Vec<VariableId>,
    /// The variables of inner scopes that are read where they may be undefined.
    unsure: FxHashSet<VariableId>,
}

type Finished = ArenaMap<LambdaId, (Arc<MethodCode>, Arc<SourceMap>)>;

impl Emitted {
    fn assemble(mut self, tree: &Tree, finished: &Finished) -> (Arc<Body>, Arc<SourceMap>) {
        (self.body.methods, self.source.methods) = self.methods.iter().map(|&lambda| finished[lambda].clone()).unzip();
        for (stmt, lambda) in self.opaque_closures {
            let def = tree.lambdas[lambda].def;
            let mut types = vec![Ty::ANY; def.argument_count as usize - usize::from(def.is_vararg)];
            types.extend(def.is_vararg.then_some(Ty::VARARG_ANY));
            let origin = MethodOrigin::Opaque(finished[lambda].0.clone());
            let method = MethodData { table: MethodTable::Global, signature: Ty::tuple(&types), origin };
            self.body.stmts[stmt].op = Op::NewOpaqueClosure(ir::Method::intern(method));
        }
        // A clone has no spare capacity, and these are kept for as long as the source is.
        (Arc::new(self.body.clone()), Arc::new(self.source.clone()))
    }
}

struct Emitter<'a> {
    tree: &'a Tree,
    resolution: &'a Resolution,
    lambda: LambdaId,
    out: Emitted,
    location: Location,
    slots: FxHashMap<VariableId, SlotId>,
    temporaries: FxHashMap<Temporary, Operand>,
    flow: flow::Flow,
    control: control::State,
    inbounds_depth: u32,
    inlining: Vec<bool>,
    assumptions: Vec<Assumptions>,
    /// While a closure's signature is evaluated, the type variables that stand for the static parameters it captures.
    signature_variables: Vec<(VariableId, Operand)>,
    signature_captor: Option<CaptorId>,
    /// Set while a variable's declared type is evaluated, which must not need itself.
    is_in_declared_type: bool,
    /// The variables that must be made undefined when their scope is entered.
    unsure: FxHashSet<VariableId>,
    /// The globals that were declared before the current top-level statement.
    hoisted_globals: FxHashSet<GlobalRef>,
}

/// An operand that has not been used yet. A slot or global in it is read only then.
#[derive(Clone, Copy)]
struct Pending {
    operand: Operand,
    range: Option<TextRange>,
    /// The occurrence whose value this is.
    occurrence: Option<u32>,
    /// Whether reading it cannot fail.
    is_defined: bool,
}

impl From<Operand> for Pending {
    fn from(operand: Operand) -> Self {
        Self { operand, range: None, occurrence: None, is_defined: true }
    }
}

impl From<Const> for Pending {
    fn from(constant: Const) -> Self {
        Operand::Const(constant).into()
    }
}

impl From<SlotId> for Pending {
    fn from(slot: SlotId) -> Self {
        Operand::Slot(slot).into()
    }
}

const NOTHING: Pending =
    Pending { operand: Operand::Const(Const::NOTHING), range: None, occurrence: None, is_defined: true };

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Discard,
    Value,
    Store(SlotId),
    Return,
}

impl<'a> Emitter<'a> {
    fn new(tree: &'a Tree, resolution: &'a Resolution, lambda: LambdaId, unsure: FxHashSet<VariableId>) -> Self {
        let location = tree.lambdas[lambda].location;
        let source =
            SourceMap { definition: location, stmts: vec![], operands: vec![], methods: vec![], occurrences: vec![] };
        let out = Emitted {
            body: Body::default(),
            source,
            methods: vec![],
            opaque_closures: vec![],
            needs_box: vec![],
            unsure: FxHashSet::default(),
        };
        Self {
            tree,
            resolution,
            lambda,
            out,
            location,
            slots: FxHashMap::default(),
            temporaries: FxHashMap::default(),
            flow: flow::Flow::default(),
            control: control::State::default(),
            inbounds_depth: 0,
            inlining: Vec::new(),
            assumptions: Vec::new(),
            signature_variables: Vec::new(),
            is_in_declared_type: false,
            signature_captor: None,
            unsure,
            hoisted_globals: FxHashSet::default(),
        }
    }

    fn run(mut self) -> Result<Emitted> {
        let lambda = &self.tree.lambdas[self.lambda];
        self.enter_function();
        if self.is_thunk() {
            self.define_closure_types();
        }
        if let Some(body) = lambda.body {
            self.expr(body, Use::Return);
        }
        if self.is_too_long() {
            let message = format!("the function lowers to more than {MAX_STATEMENTS} statements");
            return Err(Error::new(ErrorKind::NotAnalysed, message, span_of(lambda.location)));
        }
        self.finish_jumps();
        self.out.needs_box = self.flow.needs_box;
        self.out.needs_box.retain(|&variable| !self.resolution.variables[variable].is_boxed);
        Ok(self.out)
    }

    fn is_thunk(&self) -> bool {
        self.tree.is_thunk && self.lambda == self.tree.root()
    }

    fn is_too_long(&self) -> bool {
        self.out.body.stmts.len() > MAX_STATEMENTS
    }

    fn value(&mut self, node: NodeId) -> Pending {
        self.expr(node, Use::Value)
    }

    /// The result means something only for [`Use::Value`].
    fn expr(&mut self, id: NodeId, usage: Use) -> Pending {
        if self.is_too_long() {
            return NOTHING;
        }
        let node = &self.tree.nodes[id];
        let outer = std::mem::replace(&mut self.location, node.location);
        let result = deeper(|| match &node.kind {
            NodeKind::Block(statements) => {
                let Some((&last, front)) = statements.split_last() else { return self.deliver(NOTHING, usage) };
                front.iter().for_each(|&statement| _ = self.expr(statement, Use::Discard));
                self.expr(last, usage)
            }
            NodeKind::IfUsed(_) if usage == Use::Discard => NOTHING,
            NodeKind::IfUsed(inner) => self.expr(*inner, usage),
            NodeKind::Scope(scope, body) => self.scope(*scope, *body, usage),
            NodeKind::Interruptible(body) => {
                let mark = self.flow.mark();
                let result = self.expr(*body, usage);
                self.flow.forget(mark);
                result
            }
            NodeKind::If { condition, then, otherwise } => self.conditional(*condition, *then, *otherwise, usage),
            NodeKind::And(operands) => self.short_circuit(operands, true, usage),
            NodeKind::Or(operands) => self.short_circuit(operands, false, usage),
            NodeKind::TryCatch { body, handler, otherwise } => self.try_catch(*body, *handler, *otherwise, usage),
            NodeKind::TryFinally { body, finalizer, scope } => self.try_finally(*body, *finalizer, *scope, usage),
            NodeKind::Return(value) => self.expr(*value, Use::Return),
            NodeKind::Goto(label) => {
                self.goto(*label);
                NOTHING
            }
            kind => {
                let value = self.leaf(id, kind, usage != Use::Discard);
                self.deliver(value, usage)
            }
        });
        self.location = outer;
        result
    }

    /// A node whose value, if any, comes from its last statement.
    fn leaf(&mut self, id: NodeId, kind: &NodeKind, is_used: bool) -> Pending {
        match *kind {
            NodeKind::Const(constant) => return Pending { range: self.location.range, ..constant.into() },
            NodeKind::Name(..) | NodeKind::Global(_) => return self.read(id),
            NodeKind::StaticParam(index) => return self.own_static_param(index),
            NodeKind::Temporary(temporary) => {
                return self.temporaries.get(&temporary).map_or(NOTHING, |&operand| operand.into());
            }
            NodeKind::Register(temporary) => return self.register(temporary).into(),
            NodeKind::Bind(temporary, value) => {
                let value = self.value(value);
                let value = self.materialize(value);
                self.temporaries.insert(temporary, value.operand);
                return value;
            }
            NodeKind::Store(temporary, value) => {
                let slot = self.register(temporary);
                self.expr(value, Use::Store(slot));
            }
            NodeKind::Op(op, ref operands) => {
                let operands = self.operands(operands);
                return self.push(op, &operands);
            }
            NodeKind::Convert { ty, value, asserts } => {
                let operands = self.operands(&[ty, value]);
                return self.convert(operands[0], operands[1], asserts);
            }
            NodeKind::Assign { target, value } => return self.assignment(target, value, is_used),
            NodeKind::DeclareConst { target, value } => return self.declare_const(target, value),
            NodeKind::Declare(target) => self.declare(target, None),
            NodeKind::DeclareType { target, ty, .. } => self.declare(target, Some(ty)),
            NodeKind::IsDefined(target) => return self.is_defined(target),
            NodeKind::IsLocal(target, expected) => {
                return Const::bool(self.resolution.variable(target).is_some() == expected).into();
            }
            NodeKind::Locals(_) => return self.locals(id),
            NodeKind::Label(label) => self.place_label(label),
            NodeKind::Annotation(annotation) => self.annotate(annotation),
            NodeKind::Hoisted(group) => self.hoisted(group),
            NodeKind::DeclareFunction(name, _) => self.declare_function(id, name),
            NodeKind::Method(method) => self.method(id, method),
            NodeKind::FunctionType(name) => return self.function_type(name),
            NodeKind::OpaqueClosure(lambda, ref operands) => return self.opaque_closure(lambda, operands),
            _ => {}
        }
        NOTHING
    }

    fn deliver(&mut self, value: Pending, usage: Use) -> Pending {
        match usage {
            // Reading a name is no statement of its own, unless it can fail or the editor asks about it.
            Use::Discard if !value.is_defined || value.occurrence.is_some() => _ = self.materialize(value),
            Use::Discard | Use::Value => {}
            Use::Store(slot) => _ = self.store(slot, value),
            Use::Return => self.return_value(value),
        }
        value
    }

    /// Evaluates `nodes` in order. A name stays in its operand unless what follows could tell the difference.
    fn operands(&mut self, nodes: &[NodeId]) -> SmallVec<[Pending; 4]> {
        let last_where = |test: fn(&crate::tree::Node) -> bool| {
            nodes.iter().rposition(|&node| test(&self.tree.nodes[node])).unwrap_or(0)
        };
        let (last_compound, last_assigning) =
            (last_where(|node| !node.kind.is_atom()), last_where(|node| node.assigns));
        let mut operands = SmallVec::with_capacity(nodes.len());
        for (index, &node) in nodes.iter().enumerate() {
            let value = self.value(node);
            let is_exposed = index < if value.is_defined { 0 } else { last_compound }
                || index < last_assigning && matches!(value.operand, Operand::Slot(_));
            operands.push(if is_exposed { self.materialize(value) } else { value });
        }
        operands
    }

    /// Reads `value` now.
    fn materialize(&mut self, value: Pending) -> Pending {
        match value.operand {
            Operand::Ssa(_) | Operand::Const(_) => value,
            _ => {
                let outer = self.location;
                self.location.range = value.range.or(outer.range);
                let result = self.push(Op::Value, &[value]);
                self.location = outer;
                result
            }
        }
    }

    fn push(&mut self, op: Op, operands: &[Pending]) -> Pending {
        let stmt = self.push_stmt(op, operands);
        Pending { range: self.location.range, ..Operand::Ssa(stmt).into() }
    }

    fn push_stmt(&mut self, op: Op, operands: &[Pending]) -> StmtId {
        let source = &mut self.out.source;
        for operand in operands {
            if let Some(occurrence) = operand.occurrence {
                source.occurrences[occurrence as usize].value = ValueSite::Operand(source.operands.len() as u32);
            }
            source.operands.push(operand.range);
        }
        source.stmts.push(self.location);
        let id = self.out.body.push(op, operands.iter().map(|operand| operand.operand));
        let stmt = &mut self.out.body.stmts[id];
        stmt.flags.set(StmtFlags::INBOUNDS, self.inbounds_depth > 0);
        stmt.flags.set(StmtFlags::INLINE, self.inlining.last() == Some(&true));
        stmt.flags.set(StmtFlags::NOINLINE, self.inlining.last() == Some(&false));
        stmt.assumptions = self.assumptions.last().copied().unwrap_or_default();
        self.control.note_statement(op);
        id
    }

    fn next_stmt(&self) -> StmtId {
        stmt_id(self.out.body.stmts.len())
    }

    /// Assigns a slot, in the statement that computes the value if that is the last one.
    fn store(&mut self, slot: SlotId, value: Pending) -> StmtId {
        let stmt = match value.operand {
            Operand::Ssa(stmt)
                if self.control.is_last(stmt, self.next_stmt()) && self.out.body.stmts[stmt].assigns.is_none() =>
            {
                stmt
            }
            _ => self.push_stmt(Op::Value, &[value]),
        };
        self.out.body.stmts[stmt].assigns = Some(slot);
        stmt
    }

    fn new_slot(&mut self, name: Symbol, flags: SlotFlags) -> SlotId {
        self.out.body.slots.push(Slot { name, flags });
        SlotId(self.out.body.slots.len() as u32 - 1)
    }

    fn scratch_slot(&mut self) -> SlotId {
        self.new_slot(sym!(""), SlotFlags::empty())
    }

    fn register(&mut self, temporary: Temporary) -> SlotId {
        if let Some(&Operand::Slot(slot)) = self.temporaries.get(&temporary) {
            return slot;
        }
        let slot = self.scratch_slot();
        self.temporaries.insert(temporary, Operand::Slot(slot));
        slot
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Pending]) -> Pending {
        self.call(Const::builtin(builtin).into(), arguments)
    }

    fn call(&mut self, function: Pending, arguments: &[Pending]) -> Pending {
        let operands: SmallVec<[Pending; 6]> = std::iter::once(function).chain(arguments.iter().copied()).collect();
        self.push(Op::Call, &operands)
    }

    /// `value`, converted if it is not of type `ty`.
    fn convert(&mut self, ty: Pending, value: Pending, asserts: bool) -> Pending {
        let (ty, slot) = (self.materialize(ty), self.scratch_slot());
        self.store(slot, value);
        let (mismatch, end) = (self.new_label(), self.new_label());
        let is_instance = self.builtin(Builtin::Isa, &[slot.into(), ty]);
        self.jump_unless(is_instance, mismatch);
        self.jump(end);
        self.place(mismatch);
        let mut converted = self.call(library(Module::BASE, sym!("convert")), &[ty, slot.into()]);
        if asserts {
            converted = self.builtin(Builtin::TypeAssert, &[converted, ty]);
        }
        self.store(slot, converted);
        self.place(end);
        slot.into()
    }

    fn annotate(&mut self, annotation: Annotation) {
        fn toggle<T>(stack: &mut Vec<T>, opened: Option<T>) {
            match opened {
                Some(opened) => stack.push(opened),
                None => _ = stack.pop(),
            }
        }
        match annotation {
            Annotation::Inbounds(Some(true)) => self.inbounds_depth += 1,
            Annotation::Inbounds(Some(false)) => self.inbounds_depth = 0,
            Annotation::Inbounds(None) => self.inbounds_depth = self.inbounds_depth.saturating_sub(1),
            Annotation::Inline(opened) => toggle(&mut self.inlining, opened),
            Annotation::Assume(opened) => toggle(&mut self.assumptions, opened),
        }
    }

    fn record(&mut self, occurrence: Occurrence) -> u32 {
        self.out.source.occurrences.push(occurrence);
        self.out.source.occurrences.len() as u32 - 1
    }
}

/// A global that is known to be a constant.
fn library(module: Module, name: Symbol) -> Pending {
    Operand::Global(Global::intern(GlobalRef::new(module, name))).into()
}
