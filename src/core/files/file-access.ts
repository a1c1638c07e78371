export type { FileAccess } from './editor';
