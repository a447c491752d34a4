//! Holds our loading of a package against Julia's: `cargo run --release --example compare_package -- FOLDER [PROJECT]`.
//!
//! The package is loaded twice, from its source and from the image that Julia exports of it. Both should have the same
//! methods, and each method the same return type on its declared signature. `PROJECT` is an environment in which the
//! package is installed; a stdlib needs none.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Context;
use julienne::ir::{Method, MethodTable};
use julienne::types::Ty;
use julienne::{Options, Session, infer, world};

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let folder = arguments.next().context("usage: compare_package FOLDER [PROJECT]")?;
    let options = Options { project: arguments.next(), ..Options::default() };
    // Inference recurses as deeply as calls nest.
    let comparison = std::thread::Builder::new().stack_size(1 << 30).spawn(move || compare(folder, &options))?;
    comparison.join().ok().context("the comparison panicked")?
}

fn compare(folder: PathBuf, options: &Options) -> anyhow::Result<()> {
    let manifest: toml::Table = std::fs::read_to_string(folder.join("Project.toml"))?.parse()?;
    let name = manifest.get("name").and_then(toml::Value::as_str).context("the project has no name")?;

    let mut source = Session::open(options)?;
    let start = Instant::now();
    source.load(&folder)?;
    let elapsed = start.elapsed();
    let diagnostics = source.load_diagnostics();
    for found in &diagnostics {
        println!("{}:{}: {:?}: {}", found.location.file, found.location.line, found.problem, found.message);
    }
    let ours = return_types(&source, name, source.workspace().methods());

    let mut image = Session::open(options)?;
    image.load_text("compare.jl", format!("import {name}"))?;
    if let Some(found) = image.load_diagnostics().first() {
        anyhow::bail!("Julia's image of {name} did not load: {}", found.message);
    }
    let theirs = return_types(&image, name, world::images(image.db()).iter().flat_map(|image| image.methods()));

    let mut equal = 0;
    for (signature, expected) in &theirs {
        match ours.get(signature) {
            None => println!("missing {signature}"),
            Some(found) if found == expected => equal += 1,
            Some(found) => println!("differs {signature}\n   ours {found}\n  Julia {expected}"),
        }
    }
    let extra = ours
        .keys()
        .filter(|signature| !theirs.contains_key(*signature))
        .inspect(|signature| println!("extra {signature}"))
        .count();
    println!(
        "{name}: loaded in {elapsed:.0?} with {} diagnostics; {} of {} methods found, {extra} extra, {equal} equal return types",
        diagnostics.len(),
        ours.len() - extra,
        theirs.len()
    );
    Ok(())
}

/// By signature, for the package's methods other than those of closures and hidden functions, whose names differ.
fn return_types(
    session: &Session,
    package: &str,
    methods: impl IntoIterator<Item = Method>,
) -> BTreeMap<String, String> {
    let db = session.db();
    let names = world::Printing(db);
    let text = |ty: Ty| without_made_up_names(&ty.show(&names));
    let is_own = |&method: &Method| {
        let def = world::method_def(db, method);
        let callee = method.signature.unwrap_unionall().params().get(usize::from(is_keyword_call(method)) * 2).copied();
        let is_hidden = callee.is_some_and(|callee| callee.show(&names).contains("var\"#"));
        def.module.ancestors().last().is_some_and(|root| root.name().as_str() == package)
            && !is_hidden
            && !def.name.as_str().starts_with('#')
            && method.table == MethodTable::Global
    };
    let answer = |method: Method| {
        let specialization =
            julienne::ir::Specialization::general(world::declared_instance(method), MethodTable::Global);
        (text(method.signature), text(lattice::widenconst(infer::summary(db, specialization).result)))
    };
    methods.into_iter().filter(is_own).map(answer).collect()
}

fn is_keyword_call(method: Method) -> bool {
    method.signature.unwrap_unionall().params().first() == Some(&Ty::KWCALL)
}

fn without_made_up_names(text: &str) -> String {
    let mut parts = text.split("var\"#");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + "var" + part.split_once('"').map_or(part, |(_, rest)| rest))
}
