//! In a worker: a long list of inputs that `ctx.list` may be asked for by every parent.
//!
//! A copy for each call would make a fleet's time grow with the square of its size. So calls share one that cannot be
//! changed, and only a generator that fails with it is run again with copies of its own.

use std::sync::OnceLock;

use starlark::environment::Module;
use starlark::values::dict::AllocDict;
use starlark::values::list::AllocList;
use starlark::values::{FrozenHeap, FrozenValue, OwnedFrozenValue};

use crate::logic::compact::Compact;
use crate::value::Value;

pub struct KeptInputs {
    pub inputs: Compact,
    shared: OnceLock<OwnedFrozenValue>,
}

impl KeptInputs {
    pub fn new(inputs: Compact) -> KeptInputs {
        KeptInputs {
            inputs,
            shared: OnceLock::new(),
        }
    }

    /// The inputs as a list that cannot be changed.
    pub fn shared(&self) -> &OwnedFrozenValue {
        self.shared.get_or_init(|| frozen_list(&self.inputs))
    }
}

fn frozen_list(inputs: &Compact) -> OwnedFrozenValue {
    let frozen = Module::with_temp_heap(|module| {
        let heap = module.frozen_heap();
        let items = inputs.values().map(|input| to_frozen(heap, &input));
        module.set_extra_value(heap.alloc(AllocList(items)).to_value());
        module.freeze()
    });
    let module = frozen.expect("it holds only what is frozen already");
    module.owned_extra_value().expect("it was set above")
}

fn to_frozen(heap: &FrozenHeap, value: &Value) -> FrozenValue {
    match value {
        Value::Null => FrozenValue::new_none(),
        Value::Bool(flag) => FrozenValue::new_bool(*flag),
        Value::Int(number) => heap.alloc(*number),
        Value::Float(number) => heap.alloc(*number),
        Value::Str(text) => heap.alloc(text.as_str()),
        Value::List(items) => heap.alloc(AllocList(items.iter().map(|item| to_frozen(heap, item)))),
        Value::Map(map) => heap.alloc(AllocDict(
            map.iter()
                .map(|(key, field)| (key.as_str(), to_frozen(heap, field))),
        )),
    }
}
