import { t } from '@vscode/l10n';
import { MAX_IMAGE_BYTES, type Mention } from '../../protocol';

/** The formats that providers take. Any other is converted. */
const ACCEPTED = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** Providers scale larger images down to about this themselves. */
const MAX_SIDE_PX = 2048;

/** Decoding more than this would stall the panel. */
const MAX_SOURCE_MB = 50;

/** Reads a pasted image, shrinking it if it must. Rejects with a message for the user. */
export async function readImage(file: File): Promise<Mention> {
  if (file.size > MAX_SOURCE_MB * 1e6) {
    throw new Error(t('{0} is over {1} MB. Paste a smaller image.', file.name, MAX_SOURCE_MB));
  }

  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(t('{0} could not be read as an image. Paste a PNG, JPEG, GIF or WebP.', file.name));
  });

  let image: Blob = file;
  for (let side = MAX_SIDE_PX; image.size > MAX_IMAGE_BYTES || !ACCEPTED.includes(image.type); side /= 2) {
    image = await redraw(bitmap, side);
  }
  bitmap.close();
  return { kind: 'image', name: file.name, dataUrl: await toDataUrl(image) };
}

function redraw(bitmap: ImageBitmap, side: number): Promise<Blob> {
  const scale = Math.min(1, side / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  const context = canvas.getContext('2d');

  if (context) {
    // JPEG has no transparency, and would turn it black.
    context.fillStyle = 'white';
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  }
  return canvas.convertToBlob({ type: 'image/jpeg', quality: 0.85 });
}

function toDataUrl(image: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(reader.error?.message));
    reader.readAsDataURL(image);
  });
}
