export { realPath } from './paths';
