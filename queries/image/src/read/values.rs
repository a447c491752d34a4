//! Decoding values. A mutable object is decoded once, so it keeps its identity, and its contents wait for their first use.

use types::value::{Contents, LazyContents, Mutable, ObjectData};
use types::{Const, Intrinsic, Ty, TypeName, Value};

use super::{BindingKind, Image};
use crate::format::{Cursor, Table};

const BITS: u32 = 0;
const TYPE: u32 = 1;
const TYPE_NAME: u32 = 2;
const SYMBOL: u32 = 3;
const MODULE: u32 = 4;
const STRING: u32 = 5;
const WIDE: u32 = 6;
const STRUCT: u32 = 7;
const MUTABLE: u32 = 8;
const SVEC: u32 = 9;
const BYTES: u32 = 10;
const BOXES: u32 = 11;
const MEMORY_REF: u32 = 12;
const INTRINSIC: u32 = 13;
/// A mutable constant of another image.
const SHARED: u32 = 14;
const BIGINT: u32 = 15;

impl Image {
    #[inline]
    pub(super) fn constant(&'static self, index: u32) -> Const {
        self.constants.get(index, || Const::new(self.value(index)))
    }

    pub(super) fn value(&'static self, index: u32) -> Value {
        let mut record = self.file.record(Table::Values, index);
        match record.number() {
            BITS => Value::Bits(self.ty(record.number()), record.wide()),
            TYPE => Value::Type(self.ty(record.number())),
            TYPE_NAME => Value::TypeName(self.type_name(record.number())),
            SYMBOL => Value::Symbol(self.symbol(record.number())),
            MODULE => Value::Module(self.modules[record.number() as usize]),
            INTRINSIC => Intrinsic::from_name(self.symbol(record.number()).as_str())
                .map_or(Value::Bits(Ty::INTRINSIC_FUNCTION, u32::MAX.into()), |found| {
                    Const::intrinsic(found).value().clone()
                }),
            tag => self.values.get(index, || self.decode_object(index, tag, record)).clone(),
        }
    }

    pub(super) fn value_as_type(&'static self, index: u32) -> Option<Ty> {
        let mut record = self.file.record(Table::Values, index);
        (record.number() == TYPE).then(|| self.ty(record.number())).filter(|ty| ty.is_type())
    }

    fn decode_object(&'static self, index: u32, tag: u32, mut record: Cursor) -> Value {
        match tag {
            STRING => return Value::string(record.bytes()),
            SVEC => {
                let elements = record.list(|record| Some(self.value(record.number())));
                return Value::object(Ty::SIMPLE_VECTOR, ObjectData::Fields(elements));
            }
            SHARED => {
                let name = *self.global(record.number()).data();
                return match self.visible.iter().find_map(|image| image.binding(name)).map(|binding| binding.kind) {
                    Some(BindingKind::Constant(constant)) => constant.value().clone(),
                    _ => panic!("{self:?} names the constant {name}, which its dependencies lack"),
                };
            }
            _ => {}
        }
        let ty = self.ty(record.number());
        let data = match tag {
            WIDE => ObjectData::Bytes(record.bytes().into()),
            STRUCT => ObjectData::Fields(self.optional_values(&mut record)),
            MEMORY_REF => ObjectData::MemoryRef { memory: self.value(record.number()), index: record.wide() as usize },
            MUTABLE | BYTES | BOXES | BIGINT => ObjectData::Mutable(Mutable::lazy(record.wide(), self, index)),
            _ => unreachable!("value record {tag}"),
        };
        Value::object(ty, data)
    }

    fn optional_values<List: FromIterator<Option<Value>>>(&'static self, record: &mut Cursor) -> List {
        record.list(|record| record.optional().map(|index| self.value(index)))
    }
}

impl LazyContents for Image {
    fn contents(&self, key: u32) -> Contents {
        let image = self.forever();
        let mut record = self.file.record(Table::Values, key);
        let tag = record.number();
        record.skip(2);
        match tag {
            BYTES => Contents::Bytes { length: record.wide() as usize, bytes: record.bytes().to_vec() },
            BIGINT => {
                let (is_negative, length) = (record.flag(), record.number() as i32);
                let size = Value::Bits(Ty::INT32, u64::from((if is_negative { -length } else { length }) as u32));
                let null = Value::Bits(Ty::data(TypeName::PTR, &[Ty::UINT64]), 0);
                // No pointer is valid in every heap, so the bytes of the limbs follow the three fields.
                let limbs = Value::string(record.take(8 * length as usize));
                Contents::Values([Value::Bits(Ty::INT32, 0), size, null, limbs].map(Some).into())
            }
            _ => Contents::Values(image.optional_values(&mut record)),
        }
    }
}
