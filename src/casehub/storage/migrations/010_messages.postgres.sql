CREATE FUNCTION hand_over() RETURNS TRIGGER LANGUAGE plpgsql AS $body$
BEGIN
    INSERT INTO casehub.jobs (case_number, name, address, due)
    VALUES (NEW.case_number, 'receive/' || NEW.wait || '/' || NEW.item, 'engine', NEW.due);
    RETURN NULL;
END $body$;
CREATE TRIGGER hand_over AFTER UPDATE OF message ON receivers
FOR EACH ROW WHEN (NEW.message IS NOT NULL) EXECUTE FUNCTION hand_over();
