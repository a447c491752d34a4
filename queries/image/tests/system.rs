//! The system image against the Julia that it came from.

use std::process::Command;

use ir::{Method, MethodOrigin, MethodTable};
use julienne_image::{BindingKind, BindingOrigin, DispatchKey, Image, Options};
use types::value::{Contents, ObjectData};
use types::{GlobalRef, Module, Symbol, Ty, Value};

fn image() -> &'static Image {
    Image::load(&Options::default()).unwrap_or_else(|error| panic!("{error}"))
}

fn index(method: Method) -> u32 {
    let MethodOrigin::Image(origin) = method.origin else { panic!("{method:?} is from an image") };
    origin.index
}

fn constant(module: Module, name: &str) -> Value {
    match image().binding(GlobalRef::new(module, Symbol::new(name))).unwrap().kind {
        BindingKind::Constant(constant) => constant.value().clone(),
        other => panic!("{name} is {other:?}"),
    }
}

fn julia(code: &str) -> String {
    image();
    let output = Command::new(Image::julia_program()).args(["--startup-file=no", "-O0", "-e", code]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_method_decodes_to_as_many_statements_as_julia_has() {
    let (mut methods, mut statements) = (0, 0);
    for method in image().methods().filter(|method| method.table == MethodTable::Global) {
        let (def, source) = (image().method_def(index(method)), image().method_source(index(method)));
        methods += 1;
        if let Some(body) = image().method_body(index(method)) {
            assert!(body.slots.len() >= def.argument_count as usize);
            assert_eq!(source.stmts.len(), body.stmts.len());
            statements += body.stmts.len();
        }
    }
    let expected = julia(
        "methods = Method[]; Base.visit(m -> push!(methods, m), Core.methodtable)
         filter!(m -> m.module !== Main || m.name in (:eval, :include), methods)
         filter!(m -> isodd(m.dispatch_status), methods)
         sizes = [isdefined(m, :source) && m.source !== nothing ? length(Base.uncompressed_ir(m).code) : 0 for m in methods]
         print(length(methods), ' ', sum(sizes))",
    );
    assert_eq!(format!("{methods} {statements}"), expected);
}

#[test]
fn every_method_is_a_candidate_for_its_own_signature() {
    for method in image().methods() {
        let mut is_found = false;
        image()
            .candidates(method.table, &DispatchKey::of(method.signature), |candidate| is_found |= candidate == method);
        assert!(is_found, "{}", method.signature);
    }
}

#[test]
fn the_index_loses_no_method_that_intersects_a_call() {
    let methods: Vec<_> = image().methods().filter(|method| method.table == MethodTable::Global).collect();
    let instances = Image::precompiled().unwrap();
    let calls = (0..instances.count()).step_by(61).map(|number| instances.instance(number).signature);
    let keys: Vec<_> = methods.iter().map(|method| DispatchKey::of(method.signature)).collect();
    for call in calls.chain(methods.iter().step_by(53).map(|method| method.signature)) {
        let (key, mut found) = (DispatchKey::of(call), Vec::new());
        image().candidates(MethodTable::Global, &key, |method| found.push(method));
        let function = |signature: Ty| signature.unwrap_unionall().params()[0].head();
        for (method, own) in methods.iter().zip(&keys) {
            let is_suspect = own.may_intersect(&key) || function(method.signature) == function(call);
            assert!(
                !is_suspect || found.contains(method) || types::disjoint(call, method.signature),
                "{call} misses {}",
                method.signature
            );
        }
    }
}

#[test]
fn a_concrete_call_has_few_candidates() {
    let plus = constant(Module::BASE, "+").type_of();
    let count = |elements: &[Ty]| {
        let mut count = 0;
        image().candidates(MethodTable::Global, &DispatchKey::of(Ty::tuple(elements)), |_| count += 1);
        count
    };
    assert!(count(&[plus, Ty::VARARG_ANY]) > 150);
    assert!((1..12).contains(&count(&[plus, Ty::INT64, Ty::INT64])));
    assert!((1..30).contains(&count(&[Ty::type_of_type(Ty::FLOAT64), Ty::INT64])));
}

#[test]
fn every_binding_and_all_that_it_reaches_decodes() {
    let (mut pending, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for info in image().modules() {
        for name in image().names(info.module).map(|name| GlobalRef::new(info.module, name)) {
            match image().binding(name).unwrap_or_else(|| panic!("{name} is listed")).kind {
                BindingKind::Constant(constant) => pending.push(constant.value().clone()),
                _ => pending.extend(image().global_value(name)),
            }
        }
    }
    while let Some(value) = pending.pop() {
        if let Some(name) = value.as_type().and_then(|ty| ty.head()) {
            assert_eq!(name.declared_field_types().unwrap().len(), name.info().field_names.len(), "{name:?}");
            assert!(!name.ancestors().is_empty());
        }
        match value.as_object().filter(|&object| seen.insert(std::ptr::from_ref(object))).map(|object| &object.data) {
            Some(ObjectData::Fields(fields)) => pending.extend(fields.iter().flatten().cloned()),
            Some(ObjectData::MemoryRef { memory, .. }) => pending.push(memory.clone()),
            Some(ObjectData::Mutable(object)) => {
                if let Contents::Values(values) = &*object.contents().read() {
                    pending.extend(values.iter().flatten().cloned());
                }
            }
            _ => {}
        }
    }
    assert!(seen.len() > 10_000);
}

#[test]
fn imports_lead_to_their_owner() {
    let binding = |module, name| image().binding(GlobalRef::new(module, Symbol::new(name))).unwrap();
    let tuple = binding(Module::BASE.child(Symbol::new("Iterators")), "Tuple");
    assert_eq!((tuple.owner.module, tuple.kind), (Module::CORE, binding(Module::CORE, "Tuple").kind));
    assert_eq!(binding(Module::BASE, "sin").origin, BindingOrigin::Own);
    let sin = binding(Module::BASE.child(Symbol::new("Math")), "sin");
    assert_eq!((sin.origin, sin.owner.module), (BindingOrigin::Import, Module::BASE));
    assert_eq!(binding(Module::BASE, "PROGRAM_FILE").kind, BindingKind::Global(Ty::STRING));
    assert_eq!(constant(Module::CORE, "Int").as_type(), Some(Ty::INT64));
}

#[test]
fn the_exporter_leaves_no_trace() {
    assert!(image().modules().iter().all(|info| !info.module.to_string().contains("Exporter")));
    let program = image().global_value(GlobalRef::new(Module::BASE, Symbol::new("PROGRAM_FILE")));
    assert_eq!(program.unwrap().as_bytes(), Some(&b""[..]));
}

#[test]
fn every_reserved_name_is_defined() {
    image();
    let undefined: Vec<_> = types::TypeName::well_known().filter(|name| name.declared_supertype().is_none()).collect();
    assert_eq!(undefined, []);
}

#[test]
fn docstrings_and_source_files_are_found() {
    let docs = image().docstrings(GlobalRef::new(Module::BASE, Symbol::new("sum")));
    assert!(docs.iter().any(|doc| doc.text.contains("sum(f, itr")));
    let files: std::collections::BTreeSet<_> =
        image().methods().map(|method| image().method_location(index(method)).file.as_str()).collect();
    let missing: Vec<_> = files
        .into_iter()
        .filter(|file| file.ends_with(".jl") && !Image::source_path(Symbol::new(file)).is_file())
        .collect();
    assert!(missing.iter().all(|file| file.contains("contrib")), "{missing:?}");
}
