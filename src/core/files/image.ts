// Which bytes a model can be sent as an image.

/** The formats that every provider takes, by how they start. A name often lies, and providers check. */
const FORMATS = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };

/** The strictest provider takes 5 MB once it is encoded. */
export const MAX_IMAGE_BYTES = 3_750_000;

/** A data URL, or undefined for what is no such image. */
export function asImage(bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, 12);
  const [format] = Object.entries(FORMATS).find(([, mark]) => mark.test(start)) ?? [];
  return format && `data:image/${format};base64,${bytes.toString('base64')}`;
}
