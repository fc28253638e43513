//! Reads XML into a tree of elements, each with its file and line. Entities are expanded.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use xmlparser::{ElementEnd, EntityDefinition, ExternalId, Reference, Stream, Token, Tokenizer};

use crate::error::{Error, Result, invalid, require};
use crate::io::input;
use crate::io::limits::{GDML_BYTES, GDML_ENTITY_NESTING, GDML_ENTITY_USES, GDML_NESTING};
use crate::text;

/// A line of a file, for messages.
#[derive(Clone, Debug)]
pub(in crate::gdml) struct Place {
    file: Arc<str>,
    line: usize,
}

impl Place {
    pub fn error(&self, cause: impl Display) -> Error {
        invalid!("{self}: {cause}")
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

pub(in crate::gdml) struct Element {
    pub(super) tag: String,
    pub(super) attributes: Vec<Attribute>,
    pub(super) children: Vec<Self>,
    pub(super) text: String,
    pub(super) place: Place,
}

pub(super) struct Attribute {
    pub name: String,
    pub value: String,
    pub is_read: Cell<bool>,
}

/// The files that have been read, and what is left of the limits that they share.
#[derive(Default)]
pub(in crate::gdml) struct Files {
    pub paths: Vec<PathBuf>,
    bytes: u64,
    entity_uses: usize,
}

impl Files {
    /// Returns the root element.
    pub fn read(&mut self, path: &Path) -> Result<Element> {
        let (text, start) = self.text_of(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let open = vec![Element::new("", start.clone())];
        let mut parser = Parser { files: self, folder, entities: HashMap::new(), open };
        parser.content(&text, Tokenizer::from(text.as_str()), &start, 0)?;
        let root = parser.open.pop().and_then(|mut document| document.children.pop());
        root.ok_or_else(|| start.error("this is no GDML file, since it has no element"))
    }

    /// A file that another names. It must lie in that one's folder, or below it.
    pub fn beside(folder: &Path, written: &str) -> Result<PathBuf> {
        let forward = written.replace('\\', "/");
        let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        require!(
            !written.contains(':') && Path::new(&forward).components().all(descends),
            "`{written}` is not read, since it is no file in the GDML file's folder or below it; copy it there"
        );
        input::locate(folder, written)
    }

    /// GDML's syntax is ASCII, so a comment in another encoding does no harm.
    fn text_of(&mut self, path: &Path) -> Result<(String, Place)> {
        let text = input::decode_lossy(&input::bytes(path, GDML_BYTES)?).into_owned();
        // Messages count lines by their line feeds.
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        self.count(&text)?;
        if !self.paths.iter().any(|known| known == path) {
            self.paths.push(path.to_owned());
        }
        Ok((text, Place { file: path.display().to_string().into(), line: 1 }))
    }

    fn count(&mut self, text: &str) -> Result<()> {
        self.bytes += text.len() as u64;
        require!(
            self.bytes <= GDML_BYTES,
            "with its entities and modules, a GDML file may have at most {}",
            text::bytes(GDML_BYTES as f64)
        );
        Ok(())
    }
}

impl Element {
    fn new(tag: &str, place: Place) -> Self {
        let (attributes, children, text) = Default::default();
        Self { tag: tag.to_owned(), attributes, children, text, place }
    }
}

#[derive(Clone)]
enum Entity {
    Text(Rc<str>),
    File(Rc<str>),
}

struct Parser<'a> {
    files: &'a mut Files,
    folder: &'a Path,
    entities: HashMap<String, Entity>,
    /// The document itself, and the elements that have not been closed yet.
    open: Vec<Element>,
}

enum Piece<'a> {
    Text(&'a str),
    Character(char),
    Entity(&'a str),
}

impl Parser<'_> {
    /// Adds the elements of a text that begins at `start`, and lies in so many entities.
    fn content(
        &mut self,
        text: &str,
        tokens: Tokenizer<'_>,
        start: &Place,
        depth: usize,
    ) -> Result<()> {
        let (mut place, mut counted, outer) = (start.clone(), 0, self.open.len());
        for token in tokens {
            let token = token.map_err(|cause| {
                let line = start.line + cause.pos().row as usize - 1;
                Place { line, ..start.clone() }.error(format_args!("this is not XML: {cause}"))
            })?;
            place.line += text[counted..token.span().start()].matches('\n').count();
            counted = token.span().start();
            match token {
                Token::EntityDeclaration { name, definition, .. } => {
                    self.declare(&name, definition)
                }
                Token::ElementStart { local, .. } if self.open.len() <= GDML_NESTING => {
                    self.open.push(Element::new(&local, place.clone()));
                }
                Token::ElementStart { .. } => {
                    return Err(place.error(format_args!(
                        "elements may be nested at most {GDML_NESTING} deep"
                    )));
                }
                // An attribute with a prefix belongs to a schema or to an extension.
                Token::Attribute { prefix, local, value, .. } if prefix.is_empty() => {
                    self.attribute(&local, &value, depth).map_err(|error| error.within(&place))?;
                }
                Token::ElementEnd { end: ElementEnd::Empty, .. } => self.close(),
                Token::ElementEnd { end: ElementEnd::Close(_, tag), .. } => {
                    let is_inner = self.open.len() > outer;
                    let Element { tag: open, place: opened, .. } = self.innermost();
                    if !is_inner || *open != *tag {
                        let cause = format!("</{tag}> does not close the <{open}> of {opened}");
                        return Err(place.error(cause));
                    }
                    self.close();
                }
                Token::Text { text } => self.text(&text, place.clone(), depth)?,
                Token::Cdata { text, .. } => self.innermost().text += &text,
                _ => {}
            }
        }
        if self.open.len() > outer {
            let Element { tag, place, .. } = self.innermost();
            return Err(
                place.error(format_args!("<{tag}> is not closed; the file may be cut short"))
            );
        }
        Ok(())
    }

    fn innermost(&mut self) -> &mut Element {
        self.open.last_mut().expect("the document stays open")
    }

    fn close(&mut self) {
        let closed = self.open.pop();
        self.innermost().children.extend(closed);
    }

    fn declare(&mut self, name: &str, definition: EntityDefinition<'_>) {
        let entity = match definition {
            EntityDefinition::EntityValue(text) => Entity::Text(text.as_str().into()),
            EntityDefinition::ExternalId(
                ExternalId::System(file) | ExternalId::Public(_, file),
            ) => Entity::File(file.as_str().into()),
        };
        self.entities.entry(name.to_owned()).or_insert(entity);
    }

    fn entity(&mut self, name: &str, depth: usize) -> Result<Entity> {
        self.files.entity_uses += 1;
        require!(
            depth < GDML_ENTITY_NESTING && self.files.entity_uses <= GDML_ENTITY_USES,
            "at `&{name};` entities are nested more than {GDML_ENTITY_NESTING} deep, or used more than {GDML_ENTITY_USES} times"
        );
        let entity =
            self.entities.get(name).ok_or(invalid!("the entity `&{name};` is not declared"))?;
        if let Entity::Text(text) = entity {
            self.files.count(text)?;
        }
        Ok(entity.clone())
    }

    fn attribute(&mut self, name: &str, written: &str, depth: usize) -> Result<()> {
        let mut value = String::new();
        self.expand(written, &mut value, depth)?;
        let Element { attributes, tag, .. } = self.innermost();
        require!(attributes.iter().all(|own| own.name != name), "<{tag}> has `{name}` twice");
        require!(attributes.len() < GDML_NESTING, "<{tag}> has too many attributes");
        attributes.push(Attribute { name: name.to_owned(), value, is_read: false.into() });
        Ok(())
    }

    fn expand(&mut self, written: &str, value: &mut String, depth: usize) -> Result<()> {
        for piece in pieces(written) {
            match piece? {
                Piece::Text(text) => *value += text,
                Piece::Character(character) => value.push(character),
                Piece::Entity(name) => match self.entity(name, depth)? {
                    Entity::Text(text) => self.expand(&text, value, depth + 1)?,
                    Entity::File(_) => {
                        return Err(invalid!("`&{name};` is a file, so no attribute can hold it"));
                    }
                },
            }
        }
        Ok(())
    }

    fn text(&mut self, written: &str, mut place: Place, depth: usize) -> Result<()> {
        for piece in pieces(written) {
            match piece.map_err(|error| error.within(&place))? {
                Piece::Text(text) => {
                    place.line += text.matches('\n').count();
                    self.innermost().text += if text.trim().is_empty() { "" } else { text };
                }
                Piece::Character(character) => self.innermost().text.push(character),
                Piece::Entity(name) => {
                    let read = self.entity(name, depth).and_then(|entity| match entity {
                        Entity::Text(text) => Ok((text.to_string(), place.clone())),
                        Entity::File(file) => {
                            self.files.text_of(&Files::beside(self.folder, &file)?)
                        }
                    });
                    let (text, start) = read.map_err(|error| error.within(&place))?;
                    // A file may begin with a declaration of its own.
                    let declaration = text.starts_with("<?xml").then(|| text.find("?>")).flatten();
                    let tokens = Tokenizer::from_fragment(
                        &text,
                        declaration.map_or(0, |at| at + 2)..text.len(),
                    );
                    self.content(&text, tokens, &start, depth + 1)?;
                }
            }
        }
        Ok(())
    }
}

/// Splits a text at its references.
fn pieces(text: &str) -> impl Iterator<Item = Result<Piece<'_>>> {
    let mut stream = Stream::from(text);
    std::iter::from_fn(move || match stream.curr_byte().ok()? {
        b'&' => Some(match stream.consume_reference() {
            Ok(Reference::Entity(name)) => Ok(Piece::Entity(name)),
            Ok(Reference::Char(character)) => Ok(Piece::Character(character)),
            Err(_) => {
                Err(invalid!("in XML a `&` starts an entity; write `&amp;` for the sign itself"))
            }
        }),
        _ => Some(Ok(Piece::Text(stream.consume_bytes(|_, byte| byte != b'&').as_str()))),
    })
}
