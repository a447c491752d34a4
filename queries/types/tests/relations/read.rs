//! Reads types as Julia prints them, without the sandbox.

use image::{Image, Options};
use julienne_types::{GlobalRef, Module, Names, Symbol, Ty, TypeName, Value, apply_type, sym};
use syntax::{Ast, Head, Kind};

pub fn image() -> &'static Image {
    Image::load(&Options::default()).expect("the image loads")
}

pub fn ty(text: &str) -> Ty {
    try_ty(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

pub fn try_ty(text: &str) -> Result<Ty, String> {
    let ast = syntax::parse_expression(text, sym!("type")).map_err(|error| format!("{error:?}"))?;
    Reader { scope: Vec::new() }.ty(&ast)
}

struct Reader {
    scope: Vec<(Symbol, Ty)>,
}

impl Reader {
    fn ty(&mut self, ast: &Ast) -> Result<Ty, String> {
        self.value(ast).map(|value| Ty::from_value(&value))
    }

    fn value(&mut self, ast: &Ast) -> Result<Value, String> {
        Ok(match &ast.kind {
            Kind::Symbol(name) => match self.scope.iter().rfind(|entry| entry.0 == *name) {
                Some(&(_, var)) => Value::Type(var),
                None => global(Module::MAIN, *name)?,
            },
            Kind::Quote(quoted) => Value::Symbol(quoted.as_symbol().ok_or("not a symbol")?),
            Kind::Int(value) => Value::int(*value),
            Kind::Bool(value) => Value::bool(*value),
            Kind::String(bytes) => Value::string(bytes),
            Kind::Value(value) => value.clone(),
            Kind::Expr(head, args) => self.compound(*head, args)?,
            _ => return Err("not a type".into()),
        })
    }

    fn compound(&mut self, head: Head, args: &[Ast]) -> Result<Value, String> {
        Ok(match (head, args) {
            (Head::Dot, [module, name]) => match (self.value(module)?, self.value(name)?) {
                (Value::Module(module), Value::Symbol(name)) => global(module, name)?,
                _ => return Err("not a global".into()),
            },
            (Head::Tuple, _) => Value::tuple(&args.iter().map(|arg| self.value(arg)).collect::<Result<Vec<_>, _>>()?),
            (Head::Call, [callee, arg]) if callee.is_symbol(sym!("typeof")) => Value::Type(self.value(arg)?.type_of()),
            (Head::Call, [callee]) => Value::Bits(self.ty(callee)?, 0),
            (Head::Call, [callee, arg]) => match (self.ty(callee)?, self.value(arg)?) {
                (ty, Value::Bits(_, bits)) if ty.is_primitive() => Value::Bits(ty, bits),
                (Ty::SYMBOL, text) => {
                    Value::Symbol(Symbol::new(&String::from_utf8_lossy(text.as_bytes().unwrap_or(&[]))))
                }
                _ => return Err("not a primitive".into()),
            },
            (Head::Where, [body, vars @ ..]) => {
                let outer = self.scope.len();
                for var in vars {
                    let declared = self.declaration(var)?;
                    self.scope.push(declared);
                }
                let body = self.ty(body)?;
                Value::Type(body.wrap_in(&self.scope.drain(outer..).map(|entry| entry.1).collect::<Vec<_>>()))
            }
            (Head::Curly, [head, params @ ..]) => {
                let mut implicit = Vec::new();
                let params = params.iter().map(|param| self.parameter(param, &mut implicit));
                let params = params.collect::<Result<Vec<_>, _>>()?;
                Value::Type(apply_type(self.ty(head)?, &params).map_err(|error| error.to_string())?.wrap_in(&implicit))
            }
            (Head::MacroCall, [_, _, fields]) => Value::Type(self.named_tuple(fields.args())?),
            _ => return Err("not a type".into()),
        })
    }

    fn parameter(&mut self, ast: &Ast, implicit: &mut Vec<Ty>) -> Result<Ty, String> {
        let var = match ast.parts() {
            Some((Head::Subtype, [upper])) => Ty::var(sym!("#s"), Ty::BOTTOM, self.ty(upper)?),
            Some((Head::Supertype, [lower])) => Ty::var(sym!("#s"), self.ty(lower)?, Ty::ANY),
            _ => return self.ty(ast),
        };
        implicit.push(var);
        Ok(var)
    }

    fn declaration(&mut self, ast: &Ast) -> Result<(Symbol, Ty), String> {
        let (name, lower, upper) = match ast.parts() {
            Some((Head::Subtype, [name, upper])) => (name, Ty::BOTTOM, self.ty(upper)?),
            Some((Head::Supertype, [name, lower])) => (name, self.ty(lower)?, Ty::ANY),
            Some((Head::Comparison, [lower, _, name, _, upper])) => (name, self.ty(lower)?, self.ty(upper)?),
            _ => (ast, Ty::BOTTOM, Ty::ANY),
        };
        let name = name.as_symbol().ok_or("not a variable")?;
        Ok((name, Ty::var(name, lower, upper)))
    }

    fn named_tuple(&mut self, fields: &[Ast]) -> Result<Ty, String> {
        let (mut names, mut types) = (Vec::new(), Vec::new());
        for field in fields {
            names.push(Value::Symbol(field.args().first().unwrap_or(field).as_symbol().ok_or("not a field")?));
            types.push(field.args().get(1).map_or(Ok(Ty::ANY), |ty| self.ty(ty))?);
        }
        Ok(Ty::data(TypeName::NAMED_TUPLE, &[Ty::from_value(&Value::tuple(&names)), Ty::tuple(&types)]))
    }
}

fn global(module: Module, name: Symbol) -> Result<Value, String> {
    let image = image();
    let root = || image.modules().iter().map(|info| info.module).find(|it| it.parent().is_none() && it.name() == name);
    image.constant(GlobalRef::new(module, name)).or_else(|| root().map(Value::Module)).ok_or(format!("no {name}"))
}
