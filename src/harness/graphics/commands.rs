//! The commands of a `.shader_test` file's `[test]` section.

use super::{Frame, Mesh, Program, State};
use crate::ir::{GlslType, Key, Scalar, Usage, Variable, parse_scalar};
use crate::sim::texture::{Color, Filter, Image, Sampler, Texture, Wrap};
use crate::sim::{Conditions, Vector};
use hashbrown::HashMap;
use std::sync::Arc;

const BLACK: Color = [0.0, 0.0, 0.0, 1.0];
const RGBW: [Color; 4] = [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0], [1.0; 4]];
/// Each at the index that is its [`Sampler::passes`].
const COMPARISONS: [&str; 8] = ["never", "less", "equal", "lequal", "greater", "notequal", "gequal", "always"];
const MAX_TEXELS: f32 = (1 << 24) as f32;

pub enum Stop {
    Lacks,
    Fails(String),
}

impl From<String> for Stop {
    fn from(reason: String) -> Stop {
        Stop::Fails(reason)
    }
}

pub struct Context<'t> {
    program: Program<'t>,
    frame: Frame,
    state: State,
    /// The header, then a row for each vertex.
    vertex_data: Vec<Vec<&'t str>>,
    clear_color: Color,
    clear_depth: f32,
    color: Color,
    tolerance: Color,
    textures: HashMap<u32, Arc<Texture>>,
    active_texture: u32,
}

/// Any more are ignored, as piglit does.
fn numbers<const N: usize>(words: &[&str]) -> Result<[f32; N], Stop> {
    let parsed = words.iter().take(N).map(|word| word.trim_end_matches('f').parse().ok()).collect::<Option<Vec<f32>>>();
    parsed.and_then(|parsed| parsed.try_into().ok()).ok_or(Stop::Lacks)
}

impl<'t> Context<'t> {
    pub fn new(program: Program<'t>, size: [u32; 2], vertex_data: Vec<Vec<&'t str>>, conditions: Conditions) -> Self {
        Context {
            program,
            frame: Frame::new(size),
            state: State { tests_depth: false, clips: 0, conditions },
            vertex_data,
            clear_color: [0.0; 4],
            clear_depth: 1.0,
            color: [1.0; 4],
            tolerance: [0.01; 4],
            textures: HashMap::new(),
            active_texture: 0,
        }
    }

    pub fn run(&mut self, words: &[&str]) -> Result<(), Stop> {
        let [width, height] = self.frame.size.map(|size| size as f32);
        match words {
            ["link", "success"] | ["shade", "model", "smooth"] => {}
            ["clear", "color", rest @ ..] => self.clear_color = numbers(rest)?,
            ["clear", "depth", rest @ ..] => [self.clear_depth] = numbers(rest)?,
            ["clear"] => {
                self.frame.colors.fill(Frame::quantize(self.clear_color));
                self.frame.depths.fill(self.clear_depth);
            }
            ["color", rest @ ..] => self.color = numbers(rest)?,
            ["tolerance", rest @ ..] => self.tolerance = numbers(rest)?,
            ["uniform", ty, name, values @ ..] => {
                let Some(GlslType::Numbers { rows, columns, .. }) = GlslType::named(ty) else {
                    return Err(Stop::Lacks);
                };
                // piglit ignores values that are too many, and reads missing ones as 0.
                let values = values.iter().copied().chain(std::iter::repeat("0")).take((rows * columns) as usize);
                if !self.program.set_uniform(name, &Vec::from_iter(values))? {
                    return Err(Program::unknown("uniform", name, self.program.variables(Usage::Uniform)).into());
                }
            }
            ["ortho"] => self.project([0.0, width, 0.0, height])?,
            ["ortho", rest @ ..] => self.project(numbers(rest)?)?,
            [verb @ ("enable" | "disable"), "GL_DEPTH_TEST"] => self.state.tests_depth = *verb == "enable",
            [verb @ ("enable" | "disable"), name]
                if let Some(Ok(plane @ 0..8)) = name.strip_prefix("GL_CLIP_PLANE").map(str::parse::<u8>) =>
            {
                self.state.clips = self.state.clips & !(1 << plane) | u8::from(*verb == "enable") << plane;
            }
            ["draw", "rect", "ortho", rest @ ..] => {
                let [x, y, w, h] = numbers(rest)?;
                self.draw_rectangle([
                    2.0 * x / width - 1.0,
                    2.0 * y / height - 1.0,
                    2.0 * w / width,
                    2.0 * h / height,
                    0.0,
                    0.0,
                    0.0,
                    0.0,
                ])?;
            }
            ["draw", "rect", "tex", rest @ ..] => self.draw_rectangle(numbers(rest)?)?,
            ["draw", "rect", rest @ ..] => {
                numbers(rest).and_then(|[x, y, w, h]| self.draw_rectangle([x, y, w, h, 0.0, 0.0, 0.0, 0.0]))?
            }
            ["draw", "arrays", mode, rest @ ..] => {
                self.draw_arrays(mode, numbers(rest)?.map(|number| number as u16))?
            }
            ["texture", rest @ ..] => self.make_texture(rest)?,
            ["texparameter", _, name, value] => self.set_parameter(name, value)?,
            ["probe", "depth", rest @ ..] => {
                let [x, y, expected] = numbers(rest)?;
                let actual = self.frame.depths.get((y * width + x) as usize).copied().unwrap_or(f32::NAN);
                if !(0.0..0.01).contains(&(actual - expected).abs()) {
                    return Err(format!("at ({x}, {y}): expected the depth {expected}, actual {actual}").into());
                }
            }
            ["probe", "all", channels, rest @ ..] => self.probe([0.0, 0.0, width, height], channels, rest)?,
            ["probe", "rect", channels, rest @ ..] => self.probe(numbers(rest)?, channels, &rest[4..])?,
            ["probe", channels, rest @ ..] => {
                numbers(rest).and_then(|[x, y]| self.probe([x, y, 1.0, 1.0], channels, &rest[2..]))?
            }
            ["relative", "probe", "rect", channels, rest @ ..] => {
                let [x, y, w, h] = numbers(rest)?;
                self.probe([x * width, y * height, w * width, h * height], channels, &rest[4..])?;
            }
            ["relative", "probe", channels, rest @ ..] => {
                let [x, y] = numbers(rest)?;
                self.probe(
                    [(x * width).min(width - 1.0), (y * height).min(height - 1.0), 1.0, 1.0],
                    channels,
                    &rest[2..],
                )?;
            }
            _ => return Err(Stop::Lacks),
        }
        Ok(())
    }

    fn project(&mut self, [left, right, bottom, top]: [f32; 4]) -> Result<(), String> {
        let (width, height) = (right - left, top - bottom);
        let columns = [
            [2.0 / width, 0.0, 0.0, 0.0],
            [0.0, 2.0 / height, 0.0, 0.0],
            [0.0, 0.0, -1.0, 0.0],
            [-(right + left) / width, -(top + bottom) / height, 0.0, 1.0],
        ];
        let texts = Vec::from_iter(columns.as_flattened().iter().map(f32::to_string));
        let texts = Vec::from_iter(texts.iter().map(String::as_str));
        ["gl_ProjectionMatrix", "gl_ModelViewProjectionMatrix"]
            .into_iter()
            .try_for_each(|name| self.program.set_uniform(name, &texts).map(drop))
    }

    fn probe(&self, rectangle: [f32; 4], channels: &str, expected: &[&str]) -> Result<(), Stop> {
        let expected = match channels {
            "rgb" => numbers::<3>(expected)?.to_vec(),
            "rgba" => numbers::<4>(expected)?.to_vec(),
            _ => return Err(Stop::Lacks),
        };
        let ([left, bottom, width, height], size) = (rectangle.map(|number| u32::from(number as u16)), self.frame.size);
        if left + width > size[0] || bottom + height > size[1] {
            return Err("the probe reaches outside the window".to_owned().into());
        }
        for (x, y) in (bottom..bottom + height).flat_map(|y| (left..left + width).map(move |x| (x, y))) {
            let actual = self.frame.colors[(y * size[0] + x) as usize].map(|channel| f32::from(channel) / 255.0);
            if expected
                .iter()
                .zip(actual)
                .zip(self.tolerance)
                .any(|((expected, actual), tolerance)| (expected - actual).abs() > tolerance)
            {
                return Err(
                    format!("at ({x}, {y}): expected {expected:?}, actual {:.3?}", &actual[..expected.len()]).into()
                );
            }
        }
        Ok(())
    }

    fn draw(
        &mut self,
        triangles: Vec<[u32; 3]>,
        position: &dyn Fn(u32) -> Color,
        given: &dyn Fn(u32, &Variable, u32) -> Option<Vector>,
    ) -> Result<(), String> {
        // OpenGL reads black from a unit without a texture.
        let black = Arc::new(Texture::new(2, Image::from_fn([1; 3], |_| BLACK)));
        self.program.bind_textures(|unit| Some(self.textures.get(&unit).unwrap_or(&black).clone()));
        let current = |input: &Variable| if input.name == "gl_Color" { self.color } else { BLACK }.map(f32::to_bits);
        let attribute =
            &|vertex, input: &Variable, within| given(vertex, input, within).unwrap_or_else(|| current(input));
        self.frame.draw(&self.program, &Mesh { triangles, position, attribute }, self.state)
    }

    /// The position is attribute 0, which the built-in names take if they are there.
    fn draw_rectangle(&mut self, [x, y, width, height, s, t, across, up]: [f32; 8]) -> Result<(), Stop> {
        let is_position = |input: &Variable| ["gl_Vertex", "piglit_vertex"].contains(&input.name);
        let is_named = self.program.variables(Usage::Input).any(is_position);
        let corner = |vertex: u32, x: f32, y: f32, width: f32, height: f32| {
            [x + width * (vertex & 1) as f32, y + height * (vertex >> 1) as f32, 0.0, 1.0]
        };
        let position = |vertex: u32| corner(vertex, x, y, width, height);
        let given = |vertex: u32, input: &Variable, _| match input.name {
            "gl_MultiTexCoord0" | "piglit_texcoord" => Some(corner(vertex, s, t, across, up).map(f32::to_bits)),
            name => (is_position(input) || !is_named && !name.starts_with("gl_") && input.get(Key::Location) == 0)
                .then(|| position(vertex).map(f32::to_bits)),
        };
        Ok(self.draw(Mesh::RECTANGLE.into(), &position, &given)?)
    }

    fn draw_arrays(&mut self, mode: &str, [first, count]: [u16; 2]) -> Result<(), Stop> {
        let (first, count) = (u32::from(first), u32::from(count));
        let starts = 0..count.saturating_sub(2);
        let triangles: Vec<[u32; 3]> = match mode {
            "GL_TRIANGLES" => starts.step_by(3).map(|at| [at, at + 1, at + 2]).collect(),
            "GL_TRIANGLE_STRIP" => starts.map(|at| [at + at % 2, at + 1 - at % 2, at + 2]).collect(),
            "GL_TRIANGLE_FAN" => starts.map(|at| [0, at + 1, at + 2]).collect(),
            "GL_QUADS" => (0..count / 4)
                .flat_map(|quad| [[0, 1, 3], [1, 2, 3]].map(|corners| corners.map(|at| 4 * quad + at)))
                .collect(),
            _ => return Err(Stop::Lacks),
        };
        let values = self.vertex_values()?;
        let given =
            |vertex: u32, input: &Variable, within: u32| values.get(&(vertex, input.name.to_owned(), within)).copied();
        Ok(self.draw(triangles.into_iter().map(|ids| ids.map(|id| first + id)).collect(), &|_| BLACK, &given)?)
    }

    /// By vertex, input, and location within it. A column's header is `name/type/count`, or `name/type/glsl-type[/column]`.
    fn vertex_values(&self) -> Result<HashMap<(u32, String, u32), Vector>, Stop> {
        let (mut values, header) = (HashMap::new(), self.vertex_data.first().map_or(&[][..], Vec::as_slice));
        for (row, vertex) in self.vertex_data.iter().skip(1).zip(0..) {
            let mut texts = row.iter();
            for column in header {
                let [name, ty, shape, within @ ..] = &Vec::from_iter(column.split('/'))[..] else {
                    return Err(Stop::Lacks);
                };
                let (Some(GlslType::Numbers { scalar, .. }), false) = (GlslType::named(ty), name.ends_with(']')) else {
                    return Err(Stop::Lacks);
                };
                let count = if let Some(GlslType::Numbers { rows, .. }) = GlslType::named(shape) {
                    rows as usize
                } else {
                    shape.parse().map_err(|_| Stop::Lacks)?
                };
                let mut value = [0, 0, 0, if scalar == Scalar::Float { 1f32.to_bits() } else { 1 }];
                for (channel, text) in value.iter_mut().zip(texts.by_ref().take(count)) {
                    *channel = parse_scalar(text, scalar)?;
                }
                values.insert(
                    (vertex, name.to_string(), within.first().and_then(|within| within.parse().ok()).unwrap_or(0)),
                    value,
                );
            }
        }
        Ok(values)
    }

    fn make_texture(&mut self, words: &[&str]) -> Result<(), Stop> {
        let size = |size: [f32; 3]| {
            Some(size.map(|side| side as u32))
                .filter(|_| size.iter().all(|&side| side >= 1.0) && size.iter().product::<f32>() <= MAX_TEXELS)
                .ok_or(Stop::Lacks)
        };
        let quarters = |size: [u32; 3], colors: [Color; 4]| {
            Image::from_fn(size, |[x, y, _]| colors[usize::from(x >= size[0] / 2) + 2 * usize::from(y >= size[1] / 2)])
        };
        let ramp = |axes: usize, size: [u32; 3]| Texture {
            sampler: Sampler { passes: 0b100, ..Sampler::PLAIN },
            ..Texture::new(axes, Image::from_fn(size, |[x, ..]| [x as f32 / (size[0] - 1) as f32; 4]))
        };
        let [kind, unit, rest @ ..] = words else { return Err(Stop::Lacks) };
        let flat = || numbers(rest).and_then(|[width, height]| size([width, height, 1.0]));
        let texture = match *kind {
            "rgbw" if rest.len() == 2 => Texture::new(2, quarters(flat()?, RGBW)),
            "checkerboard" if let [0.0, width, height, colors @ ..] = numbers::<11>(rest)? => {
                let [even, odd] = [0, 4]
                    .map(|first| std::array::from_fn(|channel| (colors[first + channel] * 255.0).round() / 255.0));
                Texture::new(2, quarters(size([width, height, 1.0])?, [even, odd, odd, even]))
            }
            "miptree" => {
                let levels = Vec::from_iter(
                    [8, 4, 2, 1].into_iter().zip(RGBW).map(|(side, color)| Image::from_fn([side, side, 1], |_| color)),
                );
                Texture {
                    sampler: Sampler { between_levels: Some(Filter::Nearest), ..Sampler::PLAIN },
                    levels: levels.clone(),
                    ..Texture::new(2, levels[0].clone())
                }
            }
            "shadow1D" => ramp(1, numbers(rest).and_then(|[width]| size([width, 1.0, 1.0]))?),
            "shadow1DArray" => ramp(1, numbers(rest).and_then(|[width, layers]| size([width, 1.0, layers]))?),
            "shadow2D" | "shadowRect" => ramp(2, flat()?),
            "shadow2DArray" => ramp(2, size(numbers(rest)?)?),
            _ => return Err(Stop::Lacks),
        };
        self.active_texture = unit.parse().map_err(|_| Stop::Lacks)?;
        self.textures.insert(self.active_texture, Arc::new(texture));
        Ok(())
    }

    fn set_parameter(&mut self, name: &str, value: &str) -> Result<(), Stop> {
        let sampler = &mut Arc::make_mut(self.textures.get_mut(&self.active_texture).ok_or(Stop::Lacks)?).sampler;
        let filter = |name: &str| {
            [("nearest", Filter::Nearest), ("linear", Filter::Linear)]
                .into_iter()
                .find(|(other, _)| *other == name)
                .map(|(_, filter)| filter)
                .ok_or(Stop::Lacks)
        };
        match (name, value) {
            ("depth_mode", "luminance") => {}
            ("compare_func", _) => {
                sampler.passes = COMPARISONS.iter().position(|name| *name == value).ok_or(Stop::Lacks)? as u8
            }
            ("mag", _) => sampler.magnify = filter(value)?,
            ("min", _) => {
                let (within, between) =
                    value.split_once("_mipmap_").map_or((value, None), |(within, between)| (within, Some(between)));
                (sampler.minify, sampler.between_levels) = (filter(within)?, between.map(filter).transpose()?);
            }
            ("wrap_s" | "wrap_t" | "wrap_r", "repeat" | "clamp_to_edge") => {
                sampler.wrap["str".find(&name[5..]).unwrap_or(0)] =
                    if value == "repeat" { Wrap::Repeat } else { Wrap::ClampToEdge };
            }
            _ => return Err(Stop::Lacks),
        }
        Ok(())
    }
}
