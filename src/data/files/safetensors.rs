//! `.safetensors` files: named tensors, as PyTorch's weights are exchanged.

use std::rc::Rc;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::binary::{Element, Format};
use crate::data::{Cells, Result, Tensor, Text, tensor};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::error;

/// The header keeps its own notes under this name.
const RESERVED: &str = "__metadata__";

/// The tensors, in the order of their names.
pub fn read(bytes: &[u8], monitor: &dyn Monitor) -> Result<Vec<(Text, Tensor)>> {
    let file = SafeTensors::deserialize(bytes).map_err(|cause| {
        error!("this is not a whole `.safetensors` file: {cause}")
            .hint("in Python, `safetensors.torch.save_file(model.state_dict(), path)` writes one")
    })?;
    let mut views = file.tensors();
    views.sort_by(|a, b| a.0.cmp(&b.0));
    let cells = views.iter().map(|(_, view)| view.data().len() * 8 / view.dtype().bitsize());
    monitor.reserve(8.0 * cells.sum::<usize>() as f64)?;
    let named = views.into_iter().map(|(name, view)| {
        let tensor = decode(&view, monitor).map_err(|error| error.within(format_args!("`{name}`")));
        Ok((name.into(), tensor?))
    });
    named.collect()
}

fn decode(view: &TensorView, monitor: &dyn Monitor) -> Result<Tensor> {
    let element = match view.dtype() {
        Dtype::BOOL => Element::Bool,
        Dtype::F16 | Dtype::F32 | Dtype::F64 => Element::Float,
        Dtype::BF16 => Element::BrainFloat,
        Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => Element::Signed,
        Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 => Element::Unsigned,
        other => {
            return Err(error!("cells of the type {other} cannot be read")
                .hint("in Python, convert the tensor with `.float()`"));
        }
    };
    tensor::reserve(view.shape(), monitor)?;
    let format = Format { element, size: view.dtype().bitsize() / 8, is_big_endian: false };
    Ok(Tensor::new(view.shape(), format.cells(format.numbers(view.data())?)))
}

/// Numbers are written in 64 bits, so that they read back exactly.
pub fn write(tensors: &[(&Text, Rc<Tensor>)], monitor: &dyn Monitor) -> Result<Vec<u8>> {
    let cells: f64 = tensors.iter().map(|(_, tensor)| tensor.cells().len() as f64).sum();
    monitor.reserve(2.0 * 8.0 * cells)?;
    let encoded: Vec<(Dtype, Vec<u8>)> =
        tensors.iter().map(|(name, tensor)| encode(name, tensor)).collect::<Result<_>>()?;
    let views = tensors.iter().zip(&encoded).map(|((name, tensor), (dtype, bytes))| {
        TensorView::new(*dtype, tensor.shape().to_vec(), bytes).map(|view| (name.as_str(), view))
    });
    let views: std::result::Result<Vec<_>, _> = views.collect();
    views
        .and_then(|views| safetensors::serialize(views, None))
        .map_err(|cause| error!("these tensors cannot be written: {cause}"))
}

fn encode(name: &str, tensor: &Tensor) -> Result<(Dtype, Vec<u8>)> {
    match tensor.cells() {
        _ if name == RESERVED => {
            Err(error!("the format keeps the name `{RESERVED}` for itself").hint("rename it"))
        }
        Cells::Numbers(numbers) => {
            Ok((Dtype::F64, numbers.iter().flat_map(|number| number.to_le_bytes()).collect()))
        }
        Cells::Bools(flags) if !flags.contains(&None) => {
            Ok((Dtype::BOOL, flags.iter().map(|&flag| u8::from(flag == Some(true))).collect()))
        }
        _ => Err(error!(
            "a `.safetensors` file holds numbers, or bools without gaps, but `{name}` is {}",
            tensor.describe()
        )
        .hint("`save` keeps any value")),
    }
}
