//! A picture as PNG.

use optls_cli_support::Failure;
use tiny_skia::{Color, FillRule, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};
use ttf_parser::OutlineBuilder;

use super::{Mark, Picture, Rgb, Text};

/// A picture that would have more pixels gets a lower resolution, to bound the memory.
const MOST_PIXELS: f32 = 40e6;
const PIXELS_PER_METRE: f32 = 96.0 / 0.0254;

impl Picture {
    pub(crate) fn png(&self) -> Result<Vec<u8>, Failure> {
        let layout = self.width.layout();
        let scale = (self.width.dots / layout).min((MOST_PIXELS / (layout * self.height)).sqrt());
        let [width, height] = [layout, self.height].map(|side| (side * scale).round() as u32);
        let mut pixmap = Pixmap::new(width, height)
            .ok_or_else(|| Failure::new(format!("cannot draw {width} by {height} pixels")))?;
        pixmap.fill(Color::WHITE);
        for mark in &self.marks {
            draw(&mut pixmap, mark, Transform::from_scale(scale, scale));
        }

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        let density = (width as f32 / self.width.shown * PIXELS_PER_METRE) as u32;
        encoder.set_pixel_dims(Some(png::PixelDimensions {
            xppu: density,
            yppu: density,
            unit: png::Unit::Meter,
        }));
        encoder.set_color(png::ColorType::Rgba);
        // On flat colour, no filter is both the fastest and the smallest.
        encoder.set_deflate_compression(png::DeflateCompression::Level(4));
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixmap.data())?;
        writer.finish()?;
        Ok(file)
    }
}

fn paint((red, green, blue): Rgb) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}

fn draw(pixmap: &mut Pixmap, mark: &Mark, zoom: Transform) {
    let (points, paint, stroke) = match mark {
        Mark::Text(text) => return draw_text(pixmap, text, zoom),
        Mark::Shape {
            points,
            colour,
            stroke,
        } => (points, paint(*colour), *stroke),
    };
    let mut path = PathBuilder::new();
    path.move_to(points[0].0, points[0].1);
    points[1..].iter().for_each(|&(x, y)| path.line_to(x, y));
    let Some(path) = path.finish() else { return };
    if let Some(width) = stroke {
        let stroke = Stroke {
            width,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        pixmap.stroke_path(&path, &paint, &stroke, zoom, None);
    } else {
        pixmap.fill_path(&path, &paint, FillRule::Winding, zoom, None);
    }
}

fn draw_text(pixmap: &mut Pixmap, text: &Text, zoom: Transform) {
    let (weight, face) = (text.weight, text.weight.face());
    let mut outline = Outline::default();
    for glyph in text.content.chars().map(|c| weight.glyph(c)) {
        face.outline_glyph(glyph, &mut outline);
        outline.pen += f32::from(face.glyph_hor_advance(glyph).unwrap_or_default());
    }
    let scale = text.size * weight.ems(1_u16);
    let place = zoom
        .pre_translate(text.origin.0, text.origin.1)
        .pre_rotate(if text.upright { -90.0 } else { 0.0 })
        .pre_scale(scale, -scale);
    if let Some(path) = outline.path.finish() {
        pixmap.fill_path(&path, &paint(text.colour), FillRule::Winding, place, None);
    }
}

/// The outline of a line of text, in the font's units.
#[derive(Default)]
struct Outline {
    path: PathBuilder,
    /// Where the current glyph starts.
    pen: f32,
}

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.pen + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.pen + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.pen + x1, y1, self.pen + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let pen = self.pen;
        self.path.cubic_to(pen + x1, y1, pen + x2, y2, pen + x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
