//! Images of stdlibs and of a project's dependencies, and Julia's precompiled instances.

use ir::MethodTable;
use julienne_image::{BindingKind, DispatchKey, Image, Options, PackageId};
use types::{GlobalRef, Module, Symbol, Ty};

fn package(name: &str, uuid: &str) -> PackageId {
    Image::load(&Options::default()).unwrap_or_else(|error| panic!("{error}"));
    PackageId { name: Symbol::new(name), uuid: u128::from_str_radix(&uuid.replace('-', ""), 16).unwrap() }
}

fn dates() -> PackageId {
    package("Dates", "ade2ca70-3891-5945-98fb-dc099432e06a")
}

fn names(images: &[&'static Image]) -> Vec<&'static str> {
    images.iter().flat_map(|image| image.packages()).map(|(package, _)| package.name.as_str()).collect()
}

fn constant(image: &'static Image, module: Module, name: &str) -> types::Const {
    let BindingKind::Constant(constant) = image.binding(GlobalRef::new(module, Symbol::new(name))).unwrap().kind else {
        panic!("{name} is not constant")
    };
    constant
}

#[test]
fn a_stdlib_comes_after_its_dependencies_and_shares_types_with_base() {
    let images = Image::load_packages(None, &[dates()]).unwrap();
    assert_eq!(names(&images), ["Printf", "Dates"]);
    assert_eq!(Image::load_packages(None, &[dates()]).unwrap(), images);

    let (image, module) = (images[1], Module::root(dates().name, Some(dates().uuid)));
    let day = constant(image, module, "Day").as_type().unwrap();
    assert_eq!(day.name().unwrap().declared_field_types(), Some(&[Ty::INT64][..]));
    let signature = Ty::tuple(&[constant(Image::system(), Module::BASE, "zero").ty(), day]);
    let mut found = 0;
    image.candidates(MethodTable::Global, &DispatchKey::of(signature), |method| {
        found += usize::from(types::subtype(signature, method.signature));
    });
    assert_eq!(found, 1);
    assert!(image.docstrings(GlobalRef::new(module, Symbol::new("Date")))[0].text.contains("Date"));
}

#[test]
fn an_extension_comes_once_all_its_triggers_are_loaded() {
    let statistics = package("Statistics", "10745b16-79ce-11e8-11f9-7d13ad32a3b2");
    let sparse = package("SparseArrays", "2f01184e-e22b-5df5-ae63-d93ebab69eaf");
    assert_eq!(names(&Image::load_packages(None, &[statistics]).unwrap()), ["Statistics"]);
    let images = Image::load_packages(None, &[statistics, sparse]).unwrap();
    assert_eq!(names(&images).last(), Some(&"SparseArraysExt"));
    for image in images {
        for index in 0..image.methods().count() as u32 {
            let arguments = image.method_def(index).argument_count as usize;
            assert!(image.method_body(index).is_none_or(|body| body.slots.len() >= arguments));
            assert!(image.method(index).signature.unwrap_unionall().as_tuple().is_some());
        }
    }
}

#[test]
fn a_package_of_the_system_image_needs_no_other() {
    assert_eq!(
        Image::load_packages(None, &[package("Random", "9a3f8284-a2c9-5f02-9a11-845980a1fd5c")]).unwrap().len(),
        0
    );
}

#[test]
fn a_path_dependency_is_never_loaded_in_julia() {
    let project = tempfile::tempdir().unwrap();
    let manifest = "\u{feff}manifest_format = \"2.0\"\r\n\
        [[deps.Outer]]\r\nuuid = \"00000000-0000-0000-0000-000000000001\"\r\ngit-tree-sha1 = \"ab\"\r\ndeps = [\"Mine\"]\r\n\
        [[deps.Mine]]\r\nuuid = \"00000000-0000-0000-0000-000000000002\"\r\npath = \"../Mine\"";
    std::fs::write(project.path().join("Manifest.toml"), manifest).unwrap();
    let error = Image::load_packages(Some(project.path()), &[package("Outer", "1")]).unwrap_err();
    assert!(error.to_string().contains("Mine is a path dependency"), "{error}");
}

#[test]
fn precompiled_instances_belong_to_their_methods() {
    dates();
    let precompiled = Image::precompiled().unwrap();
    assert!(precompiled.count() > 40_000);
    for instance in (0..precompiled.count()).step_by(97).map(|number| precompiled.instance(number)) {
        assert!(!types::disjoint(instance.signature, instance.method.signature), "{instance:?}");
        assert!(instance.callers.iter().all(|edge| edge.caller < precompiled.count()));
    }
    assert!(precompiled.table_edges().iter().all(|edge| edge.signature.is_some()));
}
