// What a server offers and answers, as text and images for the model.
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { asImage, MAX_IMAGE_BYTES } from '../files/image';
import { clip } from '../text/clip';
import { asFields, asList } from '../text/json';
import { linesThatFit } from '../text/lines';
import type { ServerTool } from './connection';

/** Resources are read through this tool of our own, so they pass the gate as any call does. */
export const READ_RESOURCE: ServerTool = {
  name: 'resources/read',
  description: 'Read a resource of this server.',
  inputSchema: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
};

const MAX_IMAGES = 4;

export function describeTool({ name, description, inputSchema }: ServerTool): string {
  return `${name}: ${description.trim()}\n${JSON.stringify({ ...inputSchema, $schema: undefined })}`;
}

/** Every schema if they fit. Else a line for each tool, and the way to ask for schemas. */
export function describeServer(
  offer: { instructions: string; tools: ServerTool[]; resources: { uri: string; name: string }[] },
  maxCharacters: number,
): string {
  const share = maxCharacters / 8;
  const instructions = clip(offer.instructions.trim(), share);
  const resources = linesThatFit(
    offer.resources.map(({ uri, name }) => `${uri} (${name})`),
    share,
  );
  const omitted = offer.resources.length - resources.length;
  if (omitted > 0) resources.push(`[${omitted} more are left out.]`);

  const around = (tools: string) =>
    [
      instructions && `The server says of itself:\n${instructions}`,
      tools || 'It has no tools.',
      resources.length > 0 && `Resources:\n${resources.join('\n')}`,
    ]
      .filter(Boolean)
      .join('\n\n');

  const whole = around(offer.tools.map(describeTool).join('\n\n'));
  if (whole.length <= maxCharacters) return whole;

  const advice = 'For schemas, call again with no tool and with arguments {"tools": [names]}.';
  return around([advice, ...offer.tools.map(signatureOf)].join('\n'));
}

function signatureOf({ name, description, inputSchema: { properties, required } }: ServerTool): string {
  const parameters = Object.keys(asFields(properties)).map((key) =>
    asList(required).includes(key) ? key : `${key}?`,
  );
  return `${name}(${parameters.join(', ')}): ${clip(description.trim().replace(/\s+/g, ' '), 80)}`;
}

export function readResult({ content, structuredContent }: CallToolResult, seesImages: boolean) {
  const images: string[] = [];

  const readBytes = (data: string, type = 'data') => {
    const bytes = Buffer.from(data, 'base64');
    if (/^text\/|json$|xml$/.test(type)) return bytes.toString();

    const image = asImage(bytes);
    const leftOut = (why: string) => `[${type}, ${bytes.length} bytes, is left out: ${why}.]`;
    if (!image) return leftOut('only text and images can be shown');
    if (!seesImages) return leftOut('this model does not take images');
    if (bytes.length > MAX_IMAGE_BYTES) return leftOut('it is too large');
    if (images.length === MAX_IMAGES) return leftOut(`a result holds at most ${MAX_IMAGES} images`);
    return `[Image ${images.push(image)}]`;
  };

  const readBlock = (block: ContentBlock): string => {
    switch (block.type) {
      case 'text':
        return block.text;
      case 'image':
      case 'audio':
        return readBytes(block.data, block.mimeType);
      case 'resource_link':
        return `[Resource ${block.uri}: ${block.description ?? block.name}]`;
      case 'resource': {
        const { resource } = block;
        const body = 'text' in resource ? resource.text : readBytes(resource.blob, resource.mimeType);
        return `[Resource ${resource.uri}]\n${body}`;
      }
    }
  };

  const parts = content.map(readBlock);
  // Most servers say the same in both forms. Text that is much shorter is only a caption.
  const structured = structuredContent === undefined ? '' : JSON.stringify(structuredContent);
  const caption =
    content.every(({ type }) => type === 'text') && parts.join('').length < structured.length / 2;
  if (caption) parts.push(structured);

  return { text: parts.join('\n').toWellFormed() || 'The result is empty.', images };
}
